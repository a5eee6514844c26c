package files

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// Tree is what the kustomizations in and above some manifests say. Its lists come only from those in the directories that were read.
type Tree struct {
	// Inline holds the patches that stand as text, each under the name of its file.
	Inline []Input
	// UnreadPatches and UnreadResources hold what is on disk, but not among the manifests.
	UnreadPatches   []Input
	UnreadResources []string
	// Remote names the kustomizations that have charts, or resources that are not on disk.
	Remote []string
	// Unknown has an error for each kustomization above the arguments that cannot be read.
	Unknown []error
	// targets has the identity of each patch file, and the kinds of its targets.
	targets map[string][]string
}

// Patch reports whether a kustomization names the file as a patch, and the kind of each target that it is given.
func (t *Tree) Patch(path string) (targets []string, isPatch bool) {
	if len(t.targets) > 0 {
		targets, isPatch = t.targets[Identity(path)]
	}
	return targets, isPatch
}

// ReadTree reads the kustomizations of the directories that were listed, and of those above each argument.
// The error names all that cannot be read in the former.
func (m *Manifests) ReadTree() (*Tree, error) {
	tree, seen := &Tree{targets: map[string][]string{}}, map[string]bool{}
	met := maps.Clone(m.identities)
	var errs []error
	for _, directory := range m.listed {
		seen[Identity(directory)] = true
		errs = append(errs, treeReader{Tree: tree, root: directory, met: met}.read())
	}
	above := &Tree{targets: tree.targets}
	for _, path := range m.arguments {
		for directory := filepath.Dir(Identity(path)); !seen[directory]; directory = filepath.Dir(directory) {
			seen[directory] = true
			if err := (treeReader{Tree: above, root: directory, met: met}).read(); err != nil {
				tree.Unknown = append(tree.Unknown, err)
			}
		}
	}
	return tree, errors.Join(errs...)
}

// treeReader reads one kustomization, whose directory is the root of its patches' paths.
type treeReader struct {
	*Tree
	root string
	// met holds the identities of what was read, or is noted as unread.
	met map[string]bool
}

func (r treeReader) read() error {
	k, err := readKustomization(r.root)
	if k == nil {
		return err
	}
	remote := len(k.Charts)+len(k.OlderCharts) > 0
	for _, entry := range k.resources() {
		path := resolve(r.root, entry)
		if _, err := os.Stat(path); err != nil {
			remote = true
		} else if r.isNew(path) {
			r.UnreadResources = append(r.UnreadResources, path)
		}
	}
	if remote {
		r.Remote = append(r.Remote, k.file)
	}
	for _, entry := range slices.Concat(k.Patches, k.JSONPatches) {
		r.note(k.file, entry.Target, entry.Path, entry.Patch.Patch)
	}
	for _, entry := range k.MergePatches {
		r.note(k.file, nil, string(entry))
	}
	entered := map[string]bool{}
	for _, entry := range k.Transformers {
		r.transformers(k.file, r.root, entry, entered)
	}
	return nil
}

// isNew is true once for each path that was not read.
func (r treeReader) isNew(path string) bool {
	key := Identity(path)
	met := r.met[key]
	r.met[key] = true
	return !met
}

// note takes entries of a file, each of which is the path of a patch or its text.
func (r treeReader) note(file string, target *types.Selector, entries ...string) {
	for _, entry := range entries {
		if path := resolve(r.root, entry); isRegular(path) {
			r.noteFile(path, target)
		} else if strings.Contains(entry, ":") {
			r.Inline = append(r.Inline, Input{Name: file, Data: []byte(entry)})
		}
	}
}

func (r treeReader) noteFile(path string, target *types.Selector) {
	key := Identity(path)
	kinds := r.targets[key]
	if target != nil {
		kinds = append(kinds, target.Kind)
	}
	r.targets[key] = kinds
	if r.isNew(path) {
		data, _ := readFile(path, manifestLimit) // What cannot be read, kustomize cannot apply.
		r.UnreadPatches = append(r.UnreadPatches, Input{Name: path, Data: data})
	}
}

// transformers follows an entry to the configs of kustomize's own patch transformers. It is their text, their
// file, or a directory that has them as resources. What kustomize itself would refuse names no patch.
func (r treeReader) transformers(file, directory, entry string, entered map[string]bool) {
	path, data := resolve(directory, entry), []byte(entry)
	if entered[Identity(path)] {
		return
	}
	entered[Identity(path)] = true
	if nested, _ := readKustomization(path); nested != nil {
		for _, resource := range nested.resources() {
			r.transformers(nested.file, path, resource, entered)
		}
		return
	}
	if isRegular(path) {
		file = path
		data, _ = readFile(path, manifestLimit)
	}
	roots, _ := yamltext.ParseAll(data)
	for _, root := range roots {
		config, _ := yaml.NewRNode(root).MarshalJSON()
		r.config(file, config)
	}
}

// config decodes JSON as kustomize does, which takes a field's name in any letter case.
func (r treeReader) config(file string, data []byte) {
	var config transformerConfig
	_ = json.Unmarshal(data, &config) // A field of the wrong type stays empty.
	for _, item := range config.Items {
		r.config(file, item)
	}
	if config.APIVersion != konfig.BuiltinPluginApiVersion || !strings.HasPrefix(config.Kind, "Patch") {
		return
	}
	r.note(file, config.Target, config.Path, config.Patch, config.Patches, config.JSONOp)
	for _, path := range config.Paths {
		r.note(file, nil, string(path))
	}
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func resolve(directory, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return below(directory, path)
}
