package install

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/host"
)

const kustomizeSetupAdvice = `Use it with:     kubectl kustomize --enable-alpha-plugins, with the rules file under transformers
Upgrade it with: tolerate setup kustomize, from the newer binary
Remove it with:  %s
`

// Kustomize installs or upgrades a copy of the running binary as kustomize's legacy plugin,
// and tells out what it wrote.
func Kustomize(out io.Writer) error {
	home, err := kustomizePluginHome()
	if err != nil {
		return err
	}
	dir := filepath.Join(home, "tolerate.fn", "v1", strings.ToLower(host.LegacyPluginName))
	binary, err := copyOfSelf(filepath.Join(dir, host.LegacyPluginName))
	if err != nil {
		return err
	}
	files := []pluginFile{binary}
	if runnable := executableName(binary.path); runnable != binary.path {
		// kustomize looks for the bare name, but Windows then runs the one with an extension.
		binary.path = runnable
		files = append(files, binary)
	}
	return installPlugin(out, fmt.Sprintf(kustomizeSetupAdvice, removeCommand(files...)), dir, files...)
}

// kustomizePluginHome follows kustomize, which reads only the first of its candidates that exists.
// Creating an earlier one would hide the user's other plugins.
func kustomizePluginHome() (string, error) {
	if home := os.Getenv("KUSTOMIZE_PLUGIN_HOME"); home != "" {
		if !filepath.IsAbs(home) {
			return "", fmt.Errorf("KUSTOMIZE_PLUGIN_HOME is %q, but kustomize needs an absolute path; set it to one", home)
		}
		return home, nil
	}
	var parents []string
	if config := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(config) {
		parents = append(parents, config)
	}
	if user, err := os.UserHomeDir(); err == nil {
		parents = append(parents, filepath.Join(user, ".config"), user)
	} else if len(parents) == 0 {
		return "", fmt.Errorf("cannot tell where kustomize keeps plugins: %w; set KUSTOMIZE_PLUGIN_HOME", err)
	}
	below := filepath.Join("kustomize", "plugin")
	for _, parent := range parents {
		if _, err := os.Stat(filepath.Join(parent, below)); err == nil {
			return filepath.Join(parent, below), nil
		}
	}
	return filepath.Join(parents[0], below), nil
}
