package manifest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// FuzzSplit holds the splitter to a parser that reads the whole stream, and the peek to the parser.
func FuzzSplit(f *testing.F) {
	for _, test := range spliceCases() {
		f.Add([]byte(test.input))
	}
	for _, test := range scanCases() {
		if len(test.input) < 1000 {
			f.Add([]byte(test.input))
		}
	}
	f.Add([]byte(strings.Join(headerLines(), "\n---\n")))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Load("in", data)
		if err == nil {
			err = Scan([]*File{file}, wantsWorkloads, func(*Document, *yaml.Node) error { return nil })
			if !bytes.Equal(file.Bytes(), file.Original()) {
				t.Fatal("the bytes changed")
			}
			requireSameDocuments(t, file)
		}
		if err != nil && strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Fatalf("control characters in %q", err)
		}
	})
}

func requireSameDocuments(t *testing.T, file *File) {
	var got []*yaml.Node
	for _, d := range file.Documents {
		root, err := d.Parse()
		if err != nil || d.source.JSON {
			return
		}
		if found, sure := peek(d.source); sure {
			for key, peeked := range map[string]string{"apiVersion": found.apiVersion, "kind": found.kind} {
				if value := yamlnode.Get(root, key); value != nil && value.Value != peeked {
					t.Fatalf("peeked %s %q, parsed %q", key, peeked, value.Value)
				}
			}
		}
		if !yamlnode.IsNull(root) {
			got = append(got, root)
		}
	}
	// In these the splitter follows kubectl, YAML 1.2 or Helm's output on purpose.
	for _, exception := range []string{"---#", "\uFEFF", "%YAML", "%TAG", "REVISION: "} {
		if bytes.Contains(file.Original(), []byte(exception)) {
			return
		}
	}
	want, err := parseStream(file.Original())
	if err == nil && !yamlnode.Equal(yamlnode.List(got...), yamlnode.List(want...)) {
		t.Fatalf("%d documents differ from the parser's %d", len(got), len(want))
	}
}

func parseStream(text []byte) (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if !yamlnode.IsNull(&document) {
			roots = append(roots, document.Content[0])
		}
	}
}

// FuzzSplice edits any list, or adds one to any mapping, in any document that parses.
func FuzzSplice(f *testing.F) {
	for i, test := range spliceCases() {
		f.Add([]byte(test.input), []byte{byte(i), 2, 1, 3, 1, 1, 2, 1})
		f.Add([]byte(test.input), []byte{byte(i + 1), 1, 0, 1, 1, 1})
	}
	f.Fuzz(func(t *testing.T, data, choices []byte) {
		requireSplices(t, data, func(n int) (choice int) {
			if len(choices) > 0 {
				choice, choices = int(choices[0])%(n+1), choices[1:]
			}
			return choice
		})
	})
}

// Random runs of tokens reach corners of the grammar that neither the generator nor mutation finds soon.
func TestTokenSoup(t *testing.T) {
	tokens := []string{
		"a", "b", "é", "a: ", "b:", "c: ", "t:\n", "\n", "\n", "\n", "\n ", "\n  ", "\n   ", "\r\n", "\r", "\u2028", "\u0085", " ", " ", "\t", "- ", "\n- ", "\n  - ", "-", "? ", ": ", ":", ",", ", ",
		"[", "]", "{", "}", "[]", "{}", "a: [", "a: {", "&x ", "&y", "*x", "*y ", "<<: ", "! ", "!t ", "!!null ", "|\n", "|+\n  ", ">-\n   ", "|1", "#", " # c", `"q"`, "'s'", "~", "---", "...",
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 10000 {
		text := []string{"", "a: ", "a:\n- ", "a: [", "{"}[random.IntN(5)]
		closing := map[string]string{"a: [": "]", "{": "}"}[text]
		for range 1 + random.IntN(12) {
			text += tokens[random.IntN(len(tokens))]
		}
		requireSameDocuments(t, load(t, text+closing))
		requireSplices(t, []byte(text+closing), func(n int) int { return random.IntN(n + 1) })
	}
}

func requireSplices(t failer, data []byte, choose chooser) {
	file, err := Load("in", data)
	if err != nil || len(file.Documents) == 0 {
		return
	}
	d := file.Documents[0]
	root, err := d.Parse()
	if err != nil || !yamlnode.IsMapping(root) {
		return
	}
	var paths []yamlnode.Path
	if collectPaths(root, nil, &paths); len(paths) == 0 {
		return
	}
	path := paths[choose(len(paths)-1)]
	edit := yamlnode.ListEdit{Path: path, Items: choose.items(nodeAt(root, path))}
	rewrite(t, d, root, []yamlnode.ListEdit{edit})
	if before, err := helmRead(d.source.Text); err == nil && isPlainData(root, d.source.Text) {
		requireValue(t, d.source.Text, patched(d.source.Text, 0, len(d.source.Text), d.patches), editedValue(before, path, edit.Items))
	}
}

func collectPaths(node *yaml.Node, path yamlnode.Path, paths *[]yamlnode.Path) {
	if len(*paths) > 250 || len(path) > 8 {
		return
	}
	if len(path) > 0 && (yamlnode.IsList(node) || yamlnode.IsNull(node)) {
		*paths = append(*paths, path)
	}
	if (yamlnode.IsMapping(node) || yamlnode.IsNull(node)) && yamlnode.Get(node, "added") == nil {
		*paths = append(*paths, path.Key("added"))
	}
	for _, pair := range yamlnode.Pairs(node) {
		collectPaths(pair.Value, path.Key(pair.Name()), paths)
	}
	for i, item := range yamlnode.Items(node) {
		collectPaths(item, path.Index(i), paths)
	}
}

// isPlainData reports whether paths mean the same to Helm's reader, which respells
// keys that are not strings, and reads the tag "!" in its own way.
func isPlainData(node *yaml.Node, text []byte) bool {
	for i := range entryCount(node) {
		e := entryOf(node, i)
		if e.key != nil && (!yamlnode.IsString(e.key) || hasProperties(yamlnode.Resolve(e.key))) || !isPlainData(e.value, nil) {
			return false
		}
	}
	return !bytes.Contains(text, []byte("!"))
}
