package host

import (
	"maps"
	"slices"

	"github.com/kptdev/krm-functions-sdk/go/fn"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// ResourceList is how kustomize and kpt call a function.
type ResourceList struct {
	Document *manifest.Document
	Root     *yaml.Node
}

// FindResourceList returns the ResourceList that is the whole input, or nil.
func FindResourceList(files []*manifest.File) (*ResourceList, error) {
	if len(files) != 1 || len(files[0].Documents) != 1 || !files[0].Documents[0].Contains(kio.ResourceListKind) {
		return nil, nil
	}
	var list *ResourceList
	err := manifest.Scan(files,
		func(_ *manifest.Document, _, kind string) bool { return kind == kio.ResourceListKind },
		func(document *manifest.Document, root *yaml.Node) error {
			if IsResourceList(root) {
				list = &ResourceList{document, root}
			}
			return nil
		})
	return list, err
}

// IsResourceList reports whether the document is a ResourceList.
func IsResourceList(root *yaml.Node) bool {
	return yamlnode.Text(yamlnode.Get(root, "kind")) == kio.ResourceListKind
}

// Rules returns the list's functionConfig.
func (l *ResourceList) Rules() functionconfig.Source {
	return functionconfig.FunctionConfig(yamlnode.Get(l.Root, "functionConfig"))
}

// AddResults returns root with the results after those that came in. A warning or
// finding that is there already is not repeated, so that a second run changes nothing.
func AddResults(root *yaml.Node, results fn.Results) (*yaml.Node, error) {
	incoming := yamlnode.Get(root, "results")
	if !yamlnode.IsNull(incoming) && !yamlnode.IsList(incoming) {
		// An older draft of the format, which current hosts neither send nor read.
		return root, nil
	}
	edit := yamlnode.ListEdit{Path: yamlnode.Path{}.Key("results")}
	seen := map[resultKey]bool{}
	for i, item := range yamlnode.Items(incoming) {
		edit.Items, seen[keyOf(item)] = append(edit.Items, yamlnode.Item{Keep: i}), true
	}
	kept := len(edit.Items)
	for _, result := range results {
		isChange := result.Severity == fn.Info && result.Tags == nil
		if fields := resultFields(result); isChange || !seen[keyOf(yamlnode.Mapping(fields...))] {
			edit.Items = append(edit.Items, yamlnode.Item{Keep: yamlnode.New, Set: fields})
		}
	}
	if len(edit.Items) == kept {
		return root, nil
	}
	return yamlnode.Apply(root, []yamlnode.ListEdit{edit})
}

// WithoutItems is the start of the answer to a list that fails a gate: kpt can
// show and save its results, but gets no objects.
func (l *ResourceList) WithoutItems() (*yaml.Node, error) {
	return yamlnode.Apply(l.Root, []yamlnode.ListEdit{{Path: yamlnode.Path{}.Key("items")}})
}

type resultKey [5]string

func keyOf(result *yaml.Node) resultKey {
	text := func(keys ...string) string { return yamlnode.Text(yamlnode.Get(result, keys...)) }
	return resultKey{
		text("message"), text("field", "path"),
		text("resourceRef", "kind"), text("resourceRef", "namespace"), text("resourceRef", "name"),
	}
}

func resultFields(result *fn.Result) []yamlnode.Field {
	fields := textFields("message", result.Message, "severity", string(result.Severity))
	nest := func(key string, nested ...yamlnode.Field) {
		fields = append(fields, yamlnode.Field{Key: key, Value: yamlnode.Mapping(nested...)})
	}
	if ref := result.ResourceRef; ref != nil {
		nest("resourceRef", textFields("apiVersion", ref.APIVersion, "kind", ref.Kind, "name", ref.Name, "namespace", ref.Namespace)...)
	}
	if result.Field != nil {
		nest("field", textFields("path", result.Field.Path)...)
	}
	if file := result.File; file != nil {
		nest("file", append(textFields("path", file.Path), yamlnode.Field{Key: "index", Value: yamlnode.Int(int64(file.Index))})...)
	}
	var tags []yamlnode.Field
	for _, name := range slices.Sorted(maps.Keys(result.Tags)) {
		tags = append(tags, textFields(name, result.Tags[name])...)
	}
	if tags != nil {
		nest("tags", tags...)
	}
	return fields
}

// textFields takes keys and values in turn, and leaves out empty values.
func textFields(keysAndValues ...string) []yamlnode.Field {
	var fields []yamlnode.Field
	for pair := range slices.Chunk(keysAndValues, 2) {
		if pair[1] != "" {
			fields = append(fields, yamlnode.Field{Key: pair[0], Value: yamlnode.String(pair[1])})
		}
	}
	return fields
}
