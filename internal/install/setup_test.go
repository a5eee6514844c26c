//go:build unix

package install

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tolerate-fn/tolerate/internal/host"
)

const legacyPluginPath = "tolerate.fn/v1/tolerationrules/TolerationRules"

func TestHelmPluginIsInstalledThenUpgraded(t *testing.T) {
	root := filepath.Join(t.TempDir(), "not", "there [yet]")
	for _, version := range []string{"1.0.0", "1.1.0"} {
		var out strings.Builder
		if err := installHelmPlugin(&out, root, "v"+version); err != nil {
			t.Fatal(err)
		}
		binary, manifest := filepath.Join(root, "tolerate/tolerate"), filepath.Join(root, "tolerate/plugin.yaml")
		wantCopyOfSelf(t, binary)
		tree := describeTree(t, root)
		wantPhrases(t, tree["tolerate/plugin.yaml"], `version: "`+version+`"`, "name: tolerate\n", "args: ["+host.Helm4Argument+"]")
		wantPhrases(t, out.String(), "Wrote "+binary, "Wrote "+manifest, "helm plugin uninstall tolerate")
		if len(tree) != 2 {
			t.Errorf("want two files, got %d", len(tree))
		}
	}
}

func TestHelmPluginIsUpgradedWhereItIs(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	plantTree(t, second, map[string]string{"renamed/plugin.yaml": helmManifestTemplate, "diff/plugin.yaml": "name: diff\n"})
	if err := installHelmPlugin(io.Discard, first+":"+second, "2.0.0"); err != nil {
		t.Fatal(err)
	}
	wantCopyOfSelf(t, filepath.Join(second, "renamed/tolerate"))
	if tree := describeTree(t, first); len(tree) > 0 {
		t.Errorf("a second plugin of the same name was installed: %d files", len(tree))
	}
}

func TestInterruptedHelmSetupIsFinished(t *testing.T) {
	root := t.TempDir()
	if err := installHelmPlugin(io.Discard, root, "1.0.0"); err != nil {
		t.Fatal(err)
	}
	manifest := filepath.Join(root, "tolerate/plugin.yaml")
	if err := os.Rename(manifest, filepath.Join(root, "tolerate", partialPrefix+"1")); err != nil {
		t.Fatal(err)
	}
	if err := installHelmPlugin(io.Discard, root, "1.0.0"); err != nil || !isTolerateManifest(manifest) {
		t.Errorf("the second run left no manifest; error: %v", err)
	}
}

func TestSetupLeavesOthersFilesAlone(t *testing.T) {
	helm := func(root string) error { return installHelmPlugin(io.Discard, root, "1.0.0") }
	kustomize := func(string) error { return Kustomize(io.Discard) }
	for name, test := range map[string]struct {
		setup func(root string) error
		tree  map[string]string
		want  string
	}{
		"our name elsewhere":     {helm, map[string]string{"other/plugin.yaml": "name: tolerate\n"}, "other/plugin.yaml is in the way"},
		"another name here":      {helm, map[string]string{"tolerate/plugin.yaml": "name: other\n"}, "tolerate is in the way"},
		"a folder of notes":      {helm, map[string]string{"tolerate/notes": "mine"}, "tolerate is in the way"},
		"a script":               {helm, map[string]string{"tolerate/tolerate": "#!/bin/sh\n"}, "tolerate/tolerate is in the way"},
		"a file for a folder":    {helm, map[string]string{"tolerate": "mine"}, "not a directory"},
		"two of our name":        {helm, map[string]string{"a/plugin.yaml": helmManifestTemplate, "b/plugin.yaml": helmManifestTemplate}, "several Helm plugins"},
		"a linked plugin":        {helm, map[string]string{"src/x/plugin.yaml": helmManifestTemplate, "x": "-> src/x"}, "x is a link to src/x"},
		"a dangling link":        {helm, map[string]string{"tolerate": "-> gone"}, "is a link to gone"},
		"a linked manifest":      {helm, map[string]string{"mine": helmManifestTemplate, "tolerate/plugin.yaml": "-> ../mine"}, "is a link to ../mine"},
		"a legacy plugin":        {kustomize, map[string]string{legacyPluginPath: "#!/bin/sh\n"}, "TolerationRules is in the way"},
		"a linked legacy plugin": {kustomize, map[string]string{legacyPluginPath: "-> gone"}, "is a link to gone"},
		"a legacy folder":        {kustomize, map[string]string{legacyPluginPath + "/notes": "mine"}, "TolerationRules is in the way"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			t.Setenv("KUSTOMIZE_PLUGIN_HOME", root)
			plantTree(t, root, test.tree)
			wantSetupError(t, test.setup(root), test.want)
			if diff := cmp.Diff(test.tree, describeTree(t, root)); diff != "" {
				t.Errorf("files changed (-before +after):\n%.2000s", diff)
			}
		})
	}
}

func TestHelmNeedsHelm4(t *testing.T) {
	for _, version := range []string{"v4.0.0", "v4.2", "4.3.2+gabc", "v10.0.0"} {
		if err := requireHelm4(version); err != nil {
			t.Errorf("%s: %v", version, err)
		}
	}
	wantSetupError(t, requireHelm4("v3.19.0"), "Helm v3.19.0", "--post-renderer tolerate", "helmfile")
	wantSetupError(t, requireHelm4("<no value>"), "cannot read Helm's version")
	wantSetupError(t, installHelmPlugin(io.Discard, "", "1.0.0"), "names no directory")

	t.Setenv("HELM_BIN", filepath.Join(t.TempDir(), "absent"))
	wantSetupError(t, Helm(io.Discard, "1.0.0"), "cannot run Helm", "absent", "HELM_BIN")
}

func TestHelmPluginVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3": "1.2.3",
		"v0.0.0-20260102030405-0123456789ab+dirty": "0.0.0-20260102030405-0123456789ab+dirty",
		"devel":           "0.0.0-devel",
		"1.2.3\"\nx: \"y": "0.0.0-devel",
	} {
		if got := helmPluginVersion(version); got != want {
			t.Errorf("%q: got %q, want %q", version, got, want)
		}
	}
}

func TestKustomizePluginHome(t *testing.T) {
	for name, test := range map[string]struct{ variable, existing, want string }{
		"default":                   {"", "", ".config/kustomize/plugin"},
		"named":                     {"KUSTOMIZE_PLUGIN_HOME", ".config/kustomize/plugin", "set"},
		"XDG":                       {"XDG_CONFIG_HOME", "", "set/kustomize/plugin"},
		"XDG would hide the others": {"XDG_CONFIG_HOME", ".config/kustomize/plugin", ".config/kustomize/plugin"},
		"in the home directory":     {"", "kustomize/plugin", "kustomize/plugin"},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("KUSTOMIZE_PLUGIN_HOME", "")
			t.Setenv("XDG_CONFIG_HOME", "")
			if test.variable != "" {
				t.Setenv(test.variable, filepath.Join(home, "set"))
			}
			plantTree(t, home, map[string]string{filepath.Join(test.existing, "other"): ""})
			if got, err := kustomizePluginHome(); err != nil || got != filepath.Join(home, test.want) {
				t.Errorf("got %q, %v; want %s in %s", got, err, test.want, home)
			}
		})
	}
	t.Setenv("KUSTOMIZE_PLUGIN_HOME", "plugins")
	wantSetupError(t, Kustomize(io.Discard), "absolute path")
}

func TestKustomizePluginIsUpgradedAndRemovedAsTold(t *testing.T) {
	home := filepath.Join(t.TempDir(), "it's $HERE")
	t.Setenv("KUSTOMIZE_PLUGIN_HOME", home)
	var out strings.Builder
	for range 2 {
		out.Reset()
		if err := Kustomize(&out); err != nil {
			t.Fatal(err)
		}
		wantCopyOfSelf(t, filepath.Join(home, legacyPluginPath))
	}
	_, remove, _ := strings.Cut(out.String(), "Remove it with:")
	if output, err := exec.Command("sh", "-c", remove).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", remove, err, output)
	}
	if tree := describeTree(t, home); len(tree) > 0 {
		t.Errorf("%d files are left after%s", len(tree), remove)
	}
}

// plantTree creates files from their text. A text of "-> target" makes a link.
func plantTree(t *testing.T, root string, tree map[string]string) {
	t.Helper()
	for name, text := range tree {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// describeTree is the reverse of plantTree.
func describeTree(t *testing.T, root string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
			tree[name] = "-> " + target
			return nil
		}
		text, err := os.ReadFile(filepath.Join(root, name))
		tree[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func wantCopyOfSelf(t *testing.T, path string) {
	t.Helper()
	self, err := copyOfSelf(path)
	if err != nil {
		t.Fatal(err)
	}
	if content, err := os.ReadFile(path); err != nil || !bytes.Equal(content, self.content) {
		t.Fatalf("%s is no copy of the running binary; error: %v", path, err)
	}
	if info, err := os.Lstat(path); err != nil || info.Mode() != 0o755 {
		t.Errorf("%s is not a regular file that all may run: %v, %v", path, info, err)
	}
}

func wantSetupError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error with %q", phrases)
	}
	wantPhrases(t, err.Error(), phrases...)
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}
