package splice

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// chooser returns a number from 0 to n.
type chooser func(n int) int

func (choose chooser) text() *yaml.Node {
	texts := []string{"a", "true", "on", "010", "1e3", "", "~", "<<", "12:30", "a: b", "#", "x, [y]", "- z", "é😀", "l1\nl2\n", " ", "\x1b\u2028\u0085\uFEFF", `"'\`, "*a", "---"}
	return yamlnode.String(texts[choose(len(texts)-1)])
}

// items edits a list in every way: items stay, go, move, change and come.
func (choose chooser) items(list *yaml.Node) []yamlnode.Item {
	var result []yamlnode.Item
	insert := func(item yamlnode.Item) {
		result = slices.Insert(result, len(result)-choose(1)*choose(len(result)), item)
	}
	for i, current := range yamlnode.Items(list) {
		switch action := choose(4); {
		case action == 1:
		case action == 2 && yamlnode.IsMapping(current):
			insert(yamlnode.Item{Keep: i, Set: []yamlnode.Field{{Key: "tolerationSeconds", Value: yamlnode.Int(60)}}})
		case action == 3 && yamlnode.IsMapping(current):
			insert(yamlnode.Item{Keep: i, Set: []yamlnode.Field{{Key: "tolerationSeconds"}, {Key: "key"}, {Key: "value", Value: choose.text()}}[:1+choose(2)]})
		default:
			insert(item(i))
		}
	}
	for range choose(2) {
		nested := yamlnode.Mapping(yamlnode.Field{Key: "of", Value: yamlnode.List(choose.text(), yamlnode.Mapping())})
		insert(yamlnode.Item{Keep: isNew, Set: []yamlnode.Field{{Key: "key", Value: choose.text()}, {Key: "field", Value: nested}}[:1+choose(1)]})
	}
	return result
}

// listPaths returns where the generator keeps lists.
func listPaths(root *yaml.Node, path yamlnode.Path) []yamlnode.Path {
	if items := yamlnode.Items(yamlnode.Get(root, "items")); items != nil {
		paths := []yamlnode.Path{path.Key("results")}
		for i, item := range items {
			paths = append(paths, listPaths(item, path.Key("items").Index(i))...)
		}
		return paths
	}
	paths := []yamlnode.Path{path.Key("spec").Key("first").Key("tolerations")}
	for i := range yamlnode.Items(yamlnode.Get(root, "spec", "pools")) {
		paths = append(paths, path.Key("spec").Key("pools").Index(i).Key("tolerations"))
	}
	return paths
}

// generated is a stream, and the place in it of one document with workloads.
type generated struct {
	before, document, after string
	index                   int
}

func (g *generator) stream() generated {
	root := g.workload()
	if g.oneIn(3) {
		root = g.resourceList()
	}
	s := generated{document: g.document(root)}
	s.before = g.pick("", "\uFEFF", "---\n# Source: a/b.yaml\n", "%YAML 1.2\n---\n", "---\n---\n# only\n--- # c\r\n", "Pulled: r/c:1\nDigest: sha256:0\n---\n", "kind: A\n...\n")
	if strings.Contains(s.before, ": r/c") || strings.HasPrefix(s.before, "kind") {
		s.index = 1
	}
	if s.after = g.pick("", "", "...\n", "---\n", "--- # c\nkind: B\n"); s.after == "" && g.oneIn(2) {
		s.document = strings.TrimRight(s.document, "\r\n")
	}
	return s
}

// rewritten returns the document's new text, and requires the rest of the stream to be unchanged.
func (s generated) rewritten(t *rapid.T, file stream) []byte {
	document, hasBefore := bytes.CutPrefix(file.bytes(), []byte(s.before))
	document, hasAfter := bytes.CutSuffix(document, []byte(s.after))
	if !hasBefore || !hasAfter {
		t.Fatalf("bytes outside the document changed: %q", file.bytes())
	}
	return document
}

func TestOnlyThePickedListsChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t)
		s := g.stream()
		file := load(t, s.before+s.document+s.after)
		d := file.documents[s.index]
		root, want := parse(t, d), mustHelmRead(t, []byte(s.document))
		current, rounds := root, make([][]yamlnode.Edit, 1+g.upTo(1))
		for i := range rounds {
			for _, path := range listPaths(current, nil) {
				if !g.oneIn(2) {
					edit := yamlnode.Edit{Path: path, Items: chooser(g.upTo).items(yamlnode.At(current, path))}
					rounds[i], want = append(rounds[i], edit), editedValue(want, path, edit.Items)
				}
			}
			current = rewrite(t, d, root, rounds[:i+1]...)
		}
		requireValue(t, []byte(s.document), s.rewritten(t, file), want)
		if !yamlnode.Equal(root, parse(t, d)) {
			t.Fatalf("the original nodes changed")
		}
		requireEncodes(t, s.document, root, current, want)
		requireSettled(t, string(file.bytes()), s.index, slices.Concat(rounds...))
	})
}

// requireEncodes holds kyaml's encoder to the edited value, where it can write the unedited one.
func requireEncodes(t *rapid.T, input string, original, edited *yaml.Node, want any) {
	unedited, err := yaml.Marshal(original)
	if value, readErr := helmRead(unedited); err != nil || readErr != nil || hasStrayComment(original) ||
		!reflect.DeepEqual(value, mustHelmRead(t, []byte(input))) {
		return
	}
	encoded, err := yaml.Marshal(edited)
	if err != nil {
		t.Fatalf("%v", err)
	}
	requireValue(t, []byte(input), encoded, want)
}

// hasStrayComment finds a key's comment that kyaml's encoder carries on to some later field, where it may break the text.
func hasStrayComment(node *yaml.Node) bool {
	for i := range entryCount(node) {
		e := entryOf(node, i)
		if e.key != nil && e.key.LineComment != "" && (!isBlock(e.value) || hasProperties(e.value)) || hasStrayComment(e.value) {
			return true
		}
	}
	return false
}

// requireSettled asks for each edited list again as it now is.
func requireSettled(t *rapid.T, output string, index int, edits []yamlnode.Edit) {
	file := load(t, output)
	root := parse(t, file.documents[index])
	var again []yamlnode.Edit
	for _, edit := range edits {
		again = append(again, yamlnode.Edit{Path: edit.Path, Items: keepAll(yamlnode.At(root, edit.Path))})
	}
	rewrite(t, file.documents[index], root, again)
	if string(file.bytes()) != output {
		t.Fatalf("a second run changed\n%s\nto\n%s", output, file.bytes())
	}
}

// Where nothing is shared, a new entry takes no byte away but the "null" or "[]" that it replaces.
func TestAddingKeepsEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t)
		g.sharing = false
		s := g.stream()
		file := load(t, s.before+s.document+s.after)
		root := parse(t, file.documents[s.index])
		paths := listPaths(root, nil)
		path := paths[g.upTo(len(paths)-1)]
		list := yamlnode.At(root, path)
		rewrite(t, file.documents[s.index], root, []yamlnode.Edit{{Path: path, Items: append(keepAll(list), item(isNew, "key", "x"))}})
		input, output := s.document, string(s.rewritten(t, file))
		if list != nil && len(list.Content) == 0 || len(yamlnode.At(root, path[:len(path)-1]).Content) == 0 {
			placeholders := strings.NewReplacer("null", "", "~", "", "[", "", "]", "", "{", "", "}", "", " ", "", "\r", "", "\n", "")
			input, output = placeholders.Replace(input), placeholders.Replace(output)
		}
		endsOpen := list != nil && isBlockScalar(lastLeaf(list)) && !strings.HasSuffix(s.document, "\n")
		if !endsOpen && !isSubsequence(input, output) {
			t.Fatalf("bytes were lost:\n%q\n%q", s.document, s.rewritten(t, file))
		}
	})
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}
