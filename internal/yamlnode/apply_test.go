package yamlnode

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func keys(names ...string) Path {
	var path Path
	for _, name := range names {
		path = path.Key(name)
	}
	return path
}

func addX(path Path, keep ...int) Edit {
	edit := Edit{Path: path}
	for _, index := range keep {
		edit.Items = append(edit.Items, Item{Keep: index})
	}
	edit.Items = append(edit.Items, Item{Keep: New, Set: []Field{{"k", String("on")}, {"s", Int(5)}, {"unset", nil}}})
	return edit
}

func TestApplyAsKyamlEncodesIt(t *testing.T) {
	const x = "{k: 'on', s: 5}"
	for _, test := range []struct {
		name, input string
		edit        Edit
		want        string
	}{
		{"created", "a: # c\n", addX(keys("a", "b", "t")), "a: {b: {t: [" + x + "]}}"},
		{"reordered", "t: [a, b, c]", addX(keys("t"), 2, 0), "t: [c, a, " + x + "]"},
		{"emptied", "t: # c\n- a\nz: 1", Edit{Path: keys("t")}, "{t: [], z: 1}"},
		{"anchor", "a: &a\n  t: [1]\nb: *a # c\nc: *a", addX(keys("a", "t")), "{a: {t: [" + x + "]}, b: {t: [1]}, c: {t: [1]}}"},
		{"alias", "a: &a {t: [1], e: ~}\nb: *a", addX(keys("b", "t"), 0), "{a: {t: [1], e: ~}, b: {t: [1, " + x + "], e: ~}}"},
		{"merge", "a: &a {t: [1]}\nb: {<<: *a}", addX(keys("b", "t")), "{a: {t: [1]}, b: {t: [" + x + "]}}"},
		{"fields", "m: {a: 1, b: 2}", Edit{Path: keys("m"), Set: []Field{{"a", nil}, {"c", Int(3)}}}, "m: {b: 2, c: 3}"},
		{"fields of an alias", "a: &a {k: 1}\nm: *a", Edit{Path: keys("m"), Set: []Field{{"k", nil}}}, "{a: {k: 1}, m: {}}"},
		{"anchored field removed", "m: {a: &a [1]}\nb: *a", Edit{Path: keys("m"), Set: []Field{{"a", nil}}}, "{m: {}, b: [1]}"},
		{"the other empty brackets", "m: []", Edit{Path: keys("m"), Set: []Field{{"a", Int(1)}}}, "m: {a: 1}"},
		{"null anchor", "t: &a\nb: [*a]", addX(keys("t")), "{t: [" + x + "], b: [~]}"},
		{"name used twice", "a: &n [1]\nt: [&n 2]\nb: *n", Edit{Path: keys("t")}, "{a: [1], t: [], b: 2}"},
		{"alias moves ahead", "t: [&a {i: 1}, *a]", addX(keys("t"), 1, 0), "t: [{i: 1}, {i: 1}, " + x + "]"},
		{
			"merged field removed", "a: &a {k: 1, s: 2}\nt: [{<<: *a, s: 3}]",
			Edit{Path: keys("t"), Items: []Item{{0, []Field{{"s", nil}}}}}, "{a: {k: 1, s: 2}, t: [{k: 1}]}",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			root := parseOne(t, test.input)
			before := encode(t, root)
			edited, err := Apply(root, []Edit{test.edit})
			if err != nil {
				t.Fatal(err)
			}
			if got := encode(t, edited); helmJSON(t, got) != helmJSON(t, test.want) {
				t.Errorf("got\n%s", got)
			}
			if encode(t, root) != before {
				t.Error("the original changed")
			}
			requireTree(t, edited, map[*yaml.Node]bool{})
		})
	}
}

// requireTree fails if a node has two places, where a later filter's change would show in both.
func requireTree(t *testing.T, node *yaml.Node, seen map[*yaml.Node]bool) {
	t.Helper()
	if seen[node] || node.Alias != nil && !seen[node.Alias] {
		t.Errorf("line %d: a shared node, or an alias of one that is not in the document", node.Line)
	}
	seen[node] = true
	for _, child := range node.Content {
		requireTree(t, child, seen)
	}
}

func TestApplySharesWhatItDoesNotTouch(t *testing.T) {
	root := parseOne(t, "a: &a {b: 1}\nc: *a\nt: &t [{k: 1}]")
	document := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}
	edited, err := Apply(document, []Edit{addX(keys("t"), 0)})
	if err != nil || edited.Kind != yaml.DocumentNode || Get(edited, "a") != Get(root, "a") || Items(Get(edited, "t"))[0] != Items(Get(root, "t"))[0] {
		t.Errorf("nodes were copied, %v", err)
	}
}

func TestApplyToManyFields(t *testing.T) {
	input, edits := "base: &base {r0: {own: no}}\nroles:\n  <<: *base\n", []Edit{addX(keys("roles", "r0", "t"))}
	for i := 1; i < 20; i++ {
		input += fmt.Sprintf("  r%d: {own: yes}\n", i)
		edits = append(edits, addX(keys("roles", fmt.Sprint("r", i), "t")))
	}
	edited, err := Apply(parseOne(t, input), edits)
	if err != nil {
		t.Fatal(err)
	}
	if got := helmJSON(t, encode(t, edited)); strings.Count(got, `"t"`) != 20 || strings.Count(got, `"own"`) != 21 || Get(edited, "base", "r0", "t") != nil {
		t.Error(got)
	}
}

func TestApplyRefusesWhatDoesNotFit(t *testing.T) {
	for want, edits := range map[string][]Edit{
		"a is a string, not a mapping":                      {addX(keys("a", "t"))},
		"a is a string, not a list":                         {addX(keys("a"))},
		"the document is a mapping, not a list":             {addX(Path{}.Index(0))},
		"t[1] does not exist":                               {addX(keys("t").Index(1).Key("t"))},
		"t has no item 1 left to keep":                      {addX(keys("t"), 1)},
		"t has no item 0 left to keep":                      {addX(keys("t"), 0, 0)},
		"t[0] is a number, not a mapping":                   {{Path: keys("t"), Items: []Item{{0, []Field{{"k", Int(1)}}}}}},
		"t cannot be edited together with a list inside it": {addX(keys("t")), addX(keys("t").Index(0).Key("t"))},
	} {
		if _, err := Apply(parseOne(t, "{a: b, t: [1]}"), edits); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestApplyWritesAnAnchorOutOnce(t *testing.T) {
	input := laughs(60)
	edited, err := Apply(parseOne(t, input), []Edit{addX(keys("l0", "t")), addX(keys("l60", "a", "b", "t"))})
	if err != nil {
		t.Fatal(err)
	}
	if output := encode(t, edited); len(output) > 2*len(input) || len(Items(Get(parseOne(t, output), "l60", "t"))) != 0 {
		t.Errorf("got\n%s", output)
	}
}

func TestApplyBoundsExpansion(t *testing.T) {
	const users = 2000
	input := "a: &a {text: " + strings.Repeat("x", 1<<16) + "}\nl:\n" + strings.Repeat("- *a\n", users)
	var edits []Edit
	for i := range users {
		edits = append(edits, addX(keys("l").Index(i).Key("t")))
	}
	if _, err := Apply(parseOne(t, input), edits); !errors.Is(err, errExpansion) {
		t.Errorf("got %v", err)
	}
	if _, err := Apply(parseOne(t, input), edits[:50]); err != nil {
		t.Error(err)
	}
}
