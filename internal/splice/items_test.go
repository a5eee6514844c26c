package splice

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

func TestSplicingAnItemEqualsSplicingItsList(t *testing.T) {
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t)
		g.sharing = g.oneIn(4)
		text := g.document(g.resourceList())
		whole, byItem := load(t, text), load(t, text)
		root, list := parse(t, whole.documents[0]), yamltext.CutList(whole.documents[0].source)
		if list == nil {
			return
		}
		var edits []yamlnode.Edit
		byItem.documents = nil
		for i, source := range list.Items {
			item, err := source.Parse()
			if err != nil {
				return
			}
			var own []yamlnode.Edit
			for _, path := range listPaths(item, nil) {
				items := chooser(g.upTo).items(yamlnode.At(item, path))
				own = append(own, yamlnode.Edit{Path: path, Items: items})
				edits = append(edits, yamlnode.Edit{Path: append(yamlnode.Path{}.Key("items").Index(i), path...), Items: items})
			}
			byItem.documents = append(byItem.documents, &document{source: source})
			rewrite(t, byItem.documents[i], item, own)
		}
		rewrite(t, whole.documents[0], root, edits)
		compared++
		if !bytes.Equal(byItem.bytes(), whole.bytes()) {
			t.Fatalf("input:\n%s\nby item:\n%s\nwhole:\n%s", text, byItem.bytes(), whole.bytes())
		}
	})
	if compared < 100 {
		t.Errorf("only %d Lists could be cut", compared)
	}
}

func TestAnItemInBracketsIsIndentedByTheStepOfItsList(t *testing.T) {
	list := load(t, "items: [\n   {\n   a: 1\n   }\n]\n")
	d := &document{source: yamltext.CutList(list.documents[0].source).Items[0]}
	list.documents[0] = d
	rewrite(t, d, parse(t, d), []yamlnode.Edit{{Path: pathOf("t"), Items: []yamlnode.Item{item(yamlnode.New, "k", "v")}}})
	if got, want := string(list.bytes()), "items: [\n   {\n   a: 1,\n   t: [\n      {\n         k: v\n      }\n   ]\n   }\n]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
