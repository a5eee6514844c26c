package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// Patches is what the kustomizations in and above some manifests say of their patches.
type Patches struct {
	// Inline holds the patches that stand as text in the directories that were read, each under the name of its file.
	Inline []Input
	// Unknown has an error for each kustomization above the arguments that cannot be read.
	Unknown []error
	// files holds the identities of the patch files.
	files map[string]bool
}

// Has reports whether a kustomization names the file as a patch.
func (p *Patches) Has(path string) bool { return len(p.files) > 0 && p.files[Identity(path)] }

// FindPatches reads the kustomizations of the directories that were listed, and of those above each argument.
// The error names all that cannot be read in the former.
func (m *Manifests) FindPatches() (*Patches, error) {
	patches, seen := &Patches{files: map[string]bool{}}, map[string]bool{}
	var errs []error
	for _, directory := range m.listed {
		seen[Identity(directory)] = true
		errs = append(errs, patches.read(directory))
	}
	inline := len(patches.Inline)
	for _, path := range m.arguments {
		for directory := filepath.Dir(Identity(path)); !seen[directory]; directory = filepath.Dir(directory) {
			seen[directory] = true
			if err := patches.read(directory); err != nil {
				patches.Unknown = append(patches.Unknown, err)
			}
		}
	}
	patches.Inline = patches.Inline[:inline]
	return patches, errors.Join(errs...)
}

func (p *Patches) read(directory string) error {
	name, kustomization, err := readKustomization(directory)
	if kustomization == nil {
		return err
	}
	r := patchReader{Patches: p, root: directory, entered: map[string]bool{}}
	jsonPatches, mergePatches := kustomization.PatchesJson6902, kustomization.PatchesStrategicMerge //nolint:staticcheck // They are deprecated, but kustomize still applies them.
	for _, patch := range slices.Concat(kustomization.Patches, jsonPatches) {
		r.note(name, patch.Path, patch.Patch)
	}
	for _, patch := range mergePatches {
		r.note(name, string(patch))
	}
	for _, entry := range kustomization.Transformers {
		r.transformers(name, directory, entry)
	}
	return nil
}

// readKustomization returns nil if the directory has none. It lets unknown fields pass, which a newer kustomize may know.
func readKustomization(directory string) (name string, kustomization *types.Kustomization, err error) {
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		name = below(directory, base)
		if !isRegular(name) {
			continue
		}
		data, err := readFile(name, manifestLimit)
		if err != nil {
			return name, nil, failure(name, "cannot read", err)
		}
		kustomization = &types.Kustomization{}
		if err := k8syaml.Unmarshal(data, kustomization); err != nil {
			return name, nil, fmt.Errorf("%s: is no valid kustomization, so its patches cannot be told from whole objects; mend it: %s",
				terminal.Safe(name), terminal.Safe(err.Error()))
		}
		kustomization.FixKustomization()
		return name, kustomization, nil
	}
	return "", nil, nil
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// patchReader finds the patches of one kustomization, whose directory is the root of their paths.
type patchReader struct {
	*Patches
	root    string
	entered map[string]bool
}

// note takes entries of a file, each of which is the path of a patch or its text.
func (r patchReader) note(file string, entries ...string) {
	for _, entry := range entries {
		if path := resolve(r.root, entry); isRegular(path) {
			r.files[Identity(path)] = true
		} else if strings.Contains(entry, ":") {
			r.Inline = append(r.Inline, Input{Name: file, Data: []byte(entry)})
		}
	}
}

// transformers follows an entry to the configs of kustomize's own patch transformers. It is their text, their
// file, or a directory that has them as resources. What kustomize itself would refuse names no patch.
func (r patchReader) transformers(file, directory, entry string) {
	path, data := resolve(directory, entry), []byte(entry)
	if r.entered[Identity(path)] {
		return
	}
	r.entered[Identity(path)] = true
	if name, nested, _ := readKustomization(path); nested != nil {
		for _, resource := range nested.Resources {
			r.transformers(name, path, resource)
		}
		return
	}
	if isRegular(path) {
		file = path
		data, _ = readFile(path, manifestLimit)
	}
	configs, _ := yamltext.ParseAll(data)
	for _, config := range configs {
		r.config(file, config)
	}
}

func (r patchReader) config(file string, config *yaml.Node) {
	text := func(field string) string { return yamlnode.Text(yamlnode.Get(config, field)) }
	if text("apiVersion") != konfig.BuiltinPluginApiVersion || !strings.HasPrefix(text("kind"), "Patch") {
		return
	}
	r.note(file, text("path"), text("patch"), text("patches"), text("jsonOp"))
	for _, path := range yamlnode.Items(yamlnode.Get(config, "paths")) {
		r.note(file, yamlnode.Text(path))
	}
}

func resolve(directory, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return below(directory, path)
}
