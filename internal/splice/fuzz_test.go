package splice

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/seeded"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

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

func TestTokenSoup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 10000 {
		requireSplices(t, []byte(seeded.Soup(random)), func(n int) int { return random.IntN(n + 1) })
	}
}

func requireSplices(t failer, data []byte, choose chooser) {
	text, err := yamltext.Decode(data)
	file := load(t, string(text))
	if err != nil || len(file.documents) == 0 {
		return
	}
	d := file.documents[0]
	root, err := d.source.Parse()
	if err != nil || !yamlnode.IsMapping(root) {
		return
	}
	var paths []yamlnode.Path
	collectPaths(root, nil, &paths)
	if len(paths) == 0 {
		return
	}
	path := paths[choose(len(paths)-1)]
	edit := yamlnode.Edit{Path: path, Items: choose.items(yamlnode.At(root, path))}
	rewrite(t, d, root, []yamlnode.Edit{edit})
	if before, err := helmRead(d.source.Text); err == nil && isPlainData(root, d.source.Text) {
		requireValue(t, d.source.Text, Patched(d.source.Text, d.patches), editedValue(before, path, edit.Items))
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
