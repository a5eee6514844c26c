package splice

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// Sound patches are damaged as a faulty splicer might, to see that no fault hides behind the fields that verify skips.
func TestVerifyAcceptsNothingThatAWholeParseRefuses(t *testing.T) {
	damage := []string{"", " ", "  ", "\n", "\n ", "\t", "#", "'", "\"", "[", "]", "{", "}", "|\n", "- ", "? ", ": ", "a", "a: b\n", "&x ", "\r"}
	refused := 0
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t)
		g.sharing = g.oneIn(5)
		d := load(t, g.document(g.workload())).documents[0]
		root := parse(t, d)
		paths := listPaths(root, nil)
		path := paths[g.upTo(len(paths)-1)]
		edited := rewrite(t, d, root, []yamlnode.Edit{{Path: path, Items: chooser(g.upTo).items(yamlnode.At(root, path))}})
		text := d.source.Text
		for range 30 {
			s := splicer{newText(d.source), slices.Clone(d.patches)}
			start := g.upTo(len(text))
			fault := Patch{start, min(start+g.upTo(3), len(text)), []byte(damage[g.upTo(len(damage)-1)])}
			if len(s.patches) == 0 || g.oneIn(2) {
				s.patches = append(s.patches, fault)
			} else if p := &s.patches[g.upTo(len(s.patches)-1)]; g.oneIn(4) {
				p.End, p.Text = p.Start, nil
			} else {
				at := g.upTo(len(p.Text))
				p.Text = slices.Concat(p.Text[:at], fault.Text, p.Text[min(at+g.upTo(2), len(p.Text)):])
			}
			slices.SortStableFunc(s.patches, func(a, b Patch) int { return cmp.Compare(a.Start, b.Start) })
			if !inOrder(s.patches, len(text)) || d.source.Holds(Patched(text, s.patches), edited) {
				continue
			}
			refused++
			if s.verify(d.source, root, edited) {
				t.Fatalf("verified:\n%s\nfrom:\n%s", Patched(text, s.patches), text)
			}
		}
	})
	if refused < 1000 {
		t.Errorf("only %d faults changed a value", refused)
	}
}

// Each text has a wrong value, which would go unseen if the untouched fields were simply left out.
func TestVerifyRefusesFaultsThatInvolveUntouchedFields(t *testing.T) {
	for name, test := range map[string]struct {
		text, path string
		// The patches put each even string ahead of the odd one that follows it.
		insertions []string
	}{
		"a block put in brackets": {
			"s:\n  # c\n  a: 1\n  b: 2\n# end\n", "s.t", []string{"  {\n", "  # c", "  , t: []}\n", "# end"}},
		"a field put ahead of the merge key that hides it": {
			"s:\n  <<:\n    t: [1]\n    u: 2\n", "s.t", []string{"  t: []\n", "  <<"}},
	} {
		d := load(t, test.text).documents[0]
		root := parse(t, d)
		edited := rewrite(t, d, root, []yamlnode.Edit{{Path: pathOf(test.path)}})
		s := splicer{text: newText(d.source)}
		for pair := range slices.Chunk(test.insertions, 2) {
			at := strings.Index(test.text, pair[1])
			s.put(at, at, pair[0])
		}
		if s.verify(d.source, root, edited) {
			t.Errorf("%s: verified %q", name, Patched(s.bytes, s.patches))
		}
	}
}

func TestAnItemMustStillFitBetweenItsNeighbours(t *testing.T) {
	for list, misfits := range map[string][]string{
		"items:\n- a: 1\n- b: 2\n":  {"- a: 1", " - a: 1\n"},
		"items: [{a: 1}, {b: 2}]\n": {"{a: 1},"},
	} {
		cut := yamltext.CutList(load(t, list).documents[0].source)
		item := cut.Items[0]
		want := parse(t, &document{source: item})
		for _, text := range misfits {
			if !item.Holds(item.Text, want) || item.Holds([]byte(text), want) {
				t.Errorf("%q and %q were not told apart in %q", item.Text, text, list)
			}
		}
	}
}
