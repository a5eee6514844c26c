package splice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/tolerate-fn/tolerate/internal/seeded"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

func TestMain(m *testing.M) { seeded.Main(m, 600) }

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// stream is a text whose documents take patches.
type stream struct {
	text      []byte
	documents []*document
}

type document struct {
	source  yamltext.Source
	patches []Patch
}

func load(t failer, text string) stream {
	t.Helper()
	sources, err := yamltext.Split([]byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	s := stream{text: []byte(text)}
	for _, source := range sources {
		s.documents = append(s.documents, &document{source: source})
	}
	return s
}

func (s stream) bytes() []byte {
	var patches []Patch
	for _, d := range s.documents {
		patches = append(patches, Shifted(d.patches, d.source.Offset)...)
	}
	return Patched(s.text, patches)
}

func parse(t failer, d *document) *yaml.Node {
	t.Helper()
	root, err := d.source.Parse()
	if err != nil {
		t.Fatalf("%v\n%s", err, d.source.Text)
	}
	return root
}

// rewrite makes each round of edits on the result of the one before.
func rewrite(t failer, d *document, root *yaml.Node, rounds ...[]yamlnode.Edit) *yaml.Node {
	t.Helper()
	edited := root
	for _, edits := range rounds {
		var err error
		if edited, err = yamlnode.Apply(edited, edits); err != nil {
			t.Fatalf("%v\n%s", err, d.source.Text)
		}
	}
	patches, verified := Rewrite(d.source, root, edited)
	if !verified {
		attempt := []byte("patches out of order")
		if inOrder(patches, len(d.source.Text)) {
			attempt = Patched(d.source.Text, patches)
		}
		t.Fatalf("not verified\nedits: %v\ninput: %q\nattempt: %q\n%s\n=====\n%s", rounds, d.source.Text, attempt, d.source.Text, attempt)
	}
	d.patches = patches
	return edited
}

// pathOf reads a.0.b, where a number is an index.
func pathOf(dotted string) yamlnode.Path {
	var path yamlnode.Path
	for step := range strings.SplitSeq(dotted, ".") {
		if step[0] >= '0' && step[0] <= '9' {
			path = path.Index(int(step[0] - '0'))
		} else {
			path = path.Key(step)
		}
	}
	return path
}

// item takes keys and values in turn. The value "-" removes the field.
func item(keep int, fields ...string) yamlnode.Item {
	result := yamlnode.Item{Keep: keep}
	for i := 0; i < len(fields); i += 2 {
		field := yamlnode.Field{Key: fields[i]}
		if fields[i+1] != "-" {
			field.Value = yamlnode.String(fields[i+1])
		}
		result.Set = append(result.Set, field)
	}
	return result
}

func keepAll(list *yaml.Node) []yamlnode.Item {
	var items []yamlnode.Item
	for i := range yamlnode.Items(list) {
		items = append(items, item(i))
	}
	return items
}

// helmRead is the judge: the reader of Helm and kubectl, which takes JSON as JSON.
func helmRead(text []byte) (value any, err error) {
	if !json.Valid(text) {
		if text, err = helmyaml.YAMLToJSON(text); err != nil {
			return nil, err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return value, decoder.Decode(&value)
}

func mustHelmRead(t failer, text []byte) any {
	t.Helper()
	value, err := helmRead(text)
	if err != nil {
		t.Fatalf("%v\n%q\n%s", err, text, text)
	}
	return value
}

func requireValue(t failer, input, output []byte, want any) {
	t.Helper()
	if got, err := helmRead(output); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%v\ninput: %q\n%s\noutput: %q\n%s\n got: %#v\nwant: %#v", err, input, input, output, output, got, want)
	}
}

// editedValue is the model of an edit, on plain data in which nothing is shared.
func editedValue(value any, path yamlnode.Path, items []yamlnode.Item) any {
	list, _ := value.([]any)
	switch {
	case len(path) == 0:
		result := []any{}
		for _, item := range items {
			var current any = map[string]any{}
			if item.Keep != yamlnode.New {
				current = list[item.Keep]
			}
			result = append(result, withFields(current, item.Set))
		}
		return result
	case path[0].InList:
		list[path[0].Index] = editedValue(list[path[0].Index], path[1:], items)
		return list
	}
	mapping, ok := value.(map[string]any)
	if !ok {
		mapping = map[string]any{}
	}
	mapping[path[0].Key] = editedValue(mapping[path[0].Key], path[1:], items)
	return mapping
}

func withFields(value any, fields []yamlnode.Field) any {
	for _, field := range fields {
		if mapping, _ := value.(map[string]any); field.Value == nil {
			delete(mapping, field.Key)
		} else {
			mapping[field.Key] = freshValue(field.Value)
		}
	}
	return value
}

func freshValue(node *yaml.Node) any {
	switch node.Tag {
	case yaml.NodeTagString:
		return node.Value
	case yaml.NodeTagInt:
		return json.Number(node.Value)
	case yaml.NodeTagSeq:
		list := []any{}
		for _, child := range node.Content {
			list = append(list, freshValue(child))
		}
		return list
	case yaml.NodeTagMap:
		mapping := map[string]any{}
		for _, pair := range yamlnode.Pairs(node) {
			mapping[pair.Name()] = freshValue(pair.Value)
		}
		return mapping
	}
	panic(fmt.Sprintf("no model of %s", node.Tag))
}
