package splice

import (
	"testing"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const isNew = yamlnode.New

type spliceCase struct {
	name, input, want string
	// path defaults to spec.t, and items to the current ones and then {key: x}.
	path  string
	items []yamlnode.Item
}

func items(list ...yamlnode.Item) []yamlnode.Item { return append([]yamlnode.Item{}, list...) }

func blockCases() []spliceCase {
	return []spliceCase{
		{name: "absent", input: "spec:\n  a: 1\nz: 2\n", want: "spec:\n  a: 1\n  t:\n  - key: x\nz: 2\n"},
		{name: "wide lists", input: "spec:\n    c:\n        -   a: 1\n", want: "spec:\n    c:\n        -   a: 1\n    t:\n        -   key: x\n"},
		{name: "list style from elsewhere", input: "m:\n  l:\n    - a\nspec:\n  a: 1\n", want: "m:\n  l:\n    - a\nspec:\n  a: 1\n  t:\n    - key: x\n"},
		{name: "indented root", input: "  spec:\n     a: 1\n", want: "  spec:\n     a: 1\n     t:\n     - key: x\n"},
		{name: "null", input: "spec:\n  t:\n  z: 1\n", want: "spec:\n  t:\n  - key: x\n  z: 1\n"},
		{name: "explicit key", input: "spec:\n  a: 1\n\n  # c\n  ? t\n", want: "spec:\n  a: 1\n\n  # c\n  t:\n  - key: x\n"},
		{name: "null with comment", input: "spec:\n  t: null # c\n", want: "spec:\n  t: # c\n  - key: x\n"},
		{name: "tilde at the end", input: "spec:\n  t: ~", want: "spec:\n  t:\n  - key: x"},
		{name: "null on the way", input: "a:\n   spec: # c\n   z: 1\n", path: "a.spec.t", want: "a:\n   spec: # c\n      t:\n      - key: x\n   z: 1\n"},
		{name: "empty mapping on the way", input: "spec: {}\n", want: "spec:\n  t:\n  - key: x\n"},
		{name: "empty", input: "spec:\n  t: []  # c\n", want: "spec:\n  t:  # c\n  - key: x\n"},
		{name: "empty on the next line", input: "spec:\n  t: # c\n    []\n  z: 1\n", want: "spec:\n  t: # c\n  - key: x\n  z: 1\n"},
		{name: "duplicate", input: "spec:\n  t: [{a: 1}]\n  t: []\n", want: "spec:\n  t: [{a: 1}]\n  t:\n  - key: x\n"},
		{name: "explicit key", input: "spec:\n  ? t\n  z: 1\n", want: "spec:\n  t:\n  - key: x\n  z: 1\n"},
		{name: "ends in a null", input: "spec:\n  a:\nz: 1\n", want: "spec:\n  a:\n  t:\n  - key: x\nz: 1\n"},
		{name: "ends in comments", input: "spec:\n  a:\n    b: 1 # c\n    # d\n\n# e\n", want: "spec:\n  a:\n    b: 1 # c\n    # d\n  t:\n  - key: x\n\n# e\n"},
		{name: "ends in wrapped text", input: "spec:\n  a: b\n    c\n\n    d\nz: 1\n", want: "spec:\n  a: b\n    c\n\n    d\n  t:\n  - key: x\nz: 1\n"},
		{name: "ends in clip", input: "spec:\n  a: |\n    # b\n\nz: 1\n", want: "spec:\n  a: |\n    # b\n  t:\n  - key: x\n\nz: 1\n"},
		{name: "ends in keep", input: "spec:\n  a: >+\n    b\n\n\nz: 1\n", want: "spec:\n  a: >+\n    b\n\n\n  t:\n  - key: x\nz: 1\n"},
		{name: "ends in blank content", input: "spec:\n  a: |-\n    b\n      \n", want: "spec:\n  a: |-\n    b\n      \n  t:\n  - key: x\n"},
		{name: "ends in an open block scalar", input: "spec:\n  n1: 1\n  a: |\n    b", want: "spec:\n  n1: 1\n  t:\n  - key: x\n  a: |\n    b"},
		{name: "open block scalar in the list", input: "spec:\n  t:\n  - key: |\n      b", want: "spec:\n  t:\n  - key: \"b\"\n  - key: x"},
		{
			name: "open block scalar in a changed item", input: "spec:\n  t:\n  - a: |\n      b", items: items(item(0, "c", "d"), item(isNew, "key", "x")),
			want: "spec:\n  t:\n  - a: \"b\"\n    c: d\n  - key: x",
		},
		{name: "tab below plain text", input: "spec:\n  a: b\n   \t\nz: 1\n", want: "spec:\n  a: b\n   \t\n  t:\n  - key: x\nz: 1\n"},
		{name: "tab below null", input: "spec:\n  t: ~\n   \t# c\n", want: "spec:\n  t:\n  - key: x\n# c\n"},
		{name: "block scalar as a key", input: "spec:\n  ? |\n    a", want: "spec:\n  t:\n  - key: x\n  ? |\n    a"},
		{name: "bare tag", input: "spec:\n  a: &a\n    !\n", want: "spec:\n  a: &a\n    !\n  t:\n  - key: x\n"},
		{name: "bare tag on the first key", input: "spec: &s\n  ! a: 1\n", want: "spec: &s\n  ! a: 1\n  t:\n  - key: x\n"},
		{name: "CR meets LF", input: "a: |+\n  b\r\r\nz:\n  |\n  c", path: "t", want: "a: |+\n  b\r\r\nt:\n- key: x\r\nz:\n  |\n  c"},
		{
			name: "block scalars in a row", input: "spec:\n  t:\n  - a: |\n      b\u2028  - c: |\n      d",
			want: "spec:\n  t:\n  - a: \"b\\u2028\"\n  - c: \"d\"\n  - key: x",
		},
		{name: "CRLF", input: "spec:\r\n  a: 1\r\n", want: "spec:\r\n  a: 1\r\n  t:\r\n  - key: x\r\n"},
		{name: "mixed line ends", input: "z: 1\r\nspec:\n  a: 1\n", want: "z: 1\r\nspec:\n  a: 1\n  t:\n  - key: x\n"},
		{name: "CR", input: "spec:\r  a: 1\r", want: "spec:\r  a: 1\r  t:\r  - key: x\r"},
		{name: "unusual breaks", input: "z: \"a\u2028 b\u0085 c\"\nspec:\n  t: []\n", want: "z: \"a\u2028 b\u0085 c\"\nspec:\n  t:\n  - key: x\n"},
		{name: "markers", input: "\uFEFF%YAML 1.2\n--- # c\nspec: !odd\n  a: 1\n...\n", want: "\uFEFF%YAML 1.2\n--- # c\nspec: !odd\n  a: 1\n  t:\n  - key: x\n...\n"},
		{name: "tag directive", input: "%TAG !e! tag:e,2000:\n---\nspec:\n  a: !e!b 1\n", want: "%TAG !e! tag:e,2000:\n---\nspec:\n  a: !e!b 1\n  t:\n  - key: x\n"},
		{name: "flow items", input: "spec:\n  t:\n    - {key: a}\n", want: "spec:\n  t:\n    - {key: a}\n    - {key: x}\n"},
		{
			name: "retyped text", input: "spec:\n  t: []\n", items: items(item(isNew, "a", "on", "b", "010", "c", "a: b", "d", "", "e", "l1\nl2")),
			want: "spec:\n  t:\n  - a: \"on\"\n    b: \"010\"\n    c: \"a: b\"\n    d: \"\"\n    e: \"l1\\nl2\"\n",
		},
		{
			name: "reordered", input: "spec:\n  t: # t\n  # a\n  - key: 'a' # aa\n  # b\n  - key: \"b\"\n    # bb\n  # end\n", items: items(item(1), item(isNew, "key", "x"), item(0)),
			want: "spec:\n  t: # t\n  # b\n  - key: \"b\"\n    # bb\n  - key: x\n  # a\n  - key: 'a' # aa\n  # end\n",
		},
		{
			name: "removed", input: "spec:\n  t:\n  - key: a\n  # apart\n\n  # b\n  - key: b # bb\n  - key: c\n", items: items(item(0), item(2)),
			want: "spec:\n  t:\n  - key: a\n  # apart\n\n  - key: c\n",
		},
		{name: "emptied", input: "spec:\n  t: # c\n  - key: a # a\n  # end\n  z: 1\n", items: items(), want: "spec:\n  t: [] # c\n  # end\n  z: 1\n"},
		{
			name: "fields changed", input: "spec:\n  t:\n  - s: 1\n    key: 'a'\n    v: old # c\n", items: items(item(0, "s", "-", "v", "new", "e", "f")),
			want: "spec:\n  t:\n  - key: 'a'\n    v: new # c\n    e: f\n",
		},
		{
			name: "kept block scalar", input: "spec:\n  t:\n  - key: >-\n      a\n  - key: b\n\nz: 1\n", items: items(item(0)),
			want: "spec:\n  t:\n  - key: >-\n      a\n\nz: 1\n",
		},
		{
			name: "block scalar that would grow", input: "spec:\n  t:\n  - key: |+\n      a\n  - key: b\n\nz: 1\n", items: items(item(0)),
			want: "spec:\n  t:\n  - key: \"a\\n\"\n\nz: 1\n",
		},
	}
}

func flowCases() []spliceCase {
	return []spliceCase{
		{name: "flow list", input: "spec:\n  t: [{key: é}] # c\n", want: "spec:\n  t: [{key: é}, {key: x}] # c\n"},
		{name: "flow spec", input: "spec: {é😀: \"ü\", a: [b] }\n", want: "spec: {é😀: \"ü\", a: [b], t: [{key: x}] }\n"},
		{name: "flow null", input: "spec: {t: , a}\n", want: "spec: {t: [{key: x}] , a}\n"},
		{name: "text that ends in a colon", input: "spec: {a:}\n", want: "spec: {a:, t: [{key: x}]}\n"},
		{name: "such text moves last", input: "spec: {t: [a:, b ]}\n", items: items(item(0)), want: "spec: {t: [a:, ]}\n"},
		{name: "a dash moves last", input: "spec: {t: [-, b ]}\n", items: items(item(0)), want: "spec: {t: [-, ]}\n"},
		{name: "a dash ahead of a tab", input: "spec: {t: [-, [], \t]}\n", items: items(item(0)), want: "spec: {t: [-, \t]}\n"},
		{name: "flow ends in a null", input: "spec: {a: }\n", want: "spec: {a: , t: [{key: x}] }\n"},
		{name: "tabs in brackets", input: "spec: {\n\ta: 'b'\n}\n", want: "spec: {\n\ta: 'b',\n\tt: [{key: x}]\n}\n"},
		{name: "flow key alone", input: "spec: {a: 1, t}\n", want: "spec: {a: 1, t: [{key: x}]}\n"},
		{name: "content on the marker", input: "--- {spec: {t: []}}\n", want: "--- {spec: {t: [{key: x}]}}\n"},
		{name: "comment in empty brackets", input: "spec:\n  t: [ # c\n  ]\n", want: "spec:\n  t: [ # c\n    {key: x}\n  ]\n"},
		{
			name: "flow lines", input: "spec:\n  t: [\n    {key: a}, # a\n    # b\n    {key: b} # bb\n  ]\n", items: items(item(1), item(0), item(isNew, "key", "x")),
			want: "spec:\n  t: [\n    # b\n    {key: b}, # bb\n    {key: a}, # a\n    {key: x}\n  ]\n",
		},
		{
			name: "trailing commas", input: "{\n  spec: {\n    a: \"b\",\n  },\n}\n",
			want: "{\n  spec: {\n    a: \"b\",\n    t: [\n      {\n        key: x\n      }\n    ],\n  },\n}\n",
		},
		{name: "compact JSON", input: `{"é":"\ud83d\ude00\/","spec":{"n":18446744073709551615}}`, want: `{"é":"\ud83d\ude00\/","spec":{"n":18446744073709551615,"t":[{"key":"x"}]}}`},
		{name: "spaced JSON", input: `{"spec": {"t": null}}`, want: `{"spec": {"t": [{"key": "x"}]}}`},
		{name: "JSON emptied", input: `{"spec": {"t": [{"a": 1}]}}`, items: items(), want: `{"spec": {"t": []}}`},
		{name: "JSON first removed", input: `{"spec":{"t":[{"a":1,"s":2},{"b":1}]}}`, items: items(item(1), item(0, "a", "-")), want: `{"spec":{"t":[{"b":1},{"s":2}]}}`},
		{
			name: "indented JSON", input: "{\r\n\t\"spec\": {\r\n\t\t\"t\": []\r\n\t}\r\n}\r\n",
			want: "{\r\n\t\"spec\": {\r\n\t\t\"t\": [\r\n\t\t\t{\r\n\t\t\t\t\"key\": \"x\"\r\n\t\t\t}\r\n\t\t]\r\n\t}\r\n}\r\n",
		},
		{
			name: "indented JSON items", input: "{\n \"spec\" : {\n  \"t\" : [\n   {\n    \"a\" : 1\n   }\n  ]\n }\n}",
			want: "{\n \"spec\" : {\n  \"t\" : [\n   {\n    \"a\" : 1\n   },\n   {\n    \"key\" : \"x\"\n   }\n  ]\n }\n}",
		},
	}
}

func anchorCases() []spliceCase {
	return []spliceCase{
		{name: "unused anchor", input: "spec: &s\n  t: &t\n  - key: a\n", want: "spec: &s\n  t: &t\n  - key: a\n  - key: x\n"},
		{
			name: "anchored list", input: "spec:\n  t: &t # c\n  - key: a\nb: *t # d\n",
			want: "spec:\n  t: # c\n  - key: a\n  - key: x\nb: # d\n- key: a\n",
		},
		{
			name: "anchor moves on", input: "spec: &s {a: 1}\nb: *s\nc: *s\n",
			want: "spec: {a: 1, t: [{key: x}]}\nb: &s {a: 1}\nc: *s\n",
		},
		{name: "alias", input: "a: &t\n- key: 'a'\nspec:\n  t: *t\n", want: "a: &t\n- key: 'a'\nspec:\n  t:\n  - key: 'a'\n  - key: x\n"},
		{name: "alias above", input: "a: &s\n  b: &b yes\n  c: *b\nspec: *s\n", want: "a: &s\n  b: &b yes\n  c: *b\nspec:\n  b: yes\n  c: *b\n  t:\n  - key: x\n"},
		{name: "alias as an item", input: "l:\n- &s\n  a: 1\n- *s\n", path: "l.1.t", want: "l:\n- &s\n  a: 1\n- a: 1\n  t:\n  - key: x\n"},
		{name: "tab after an alias", input: "l:\n- &s\n  a: 1\n- *s\t# c\n", path: "l.1.t", want: "l:\n- &s\n  a: 1\n- # c\n  a: 1\n  t:\n  - key: x\n"},
		{name: "merged list", input: "a: &s\n  t: [{key: a}]\nspec:\n  <<: *s\n", want: "a: &s\n  t: [{key: a}]\nspec:\n  <<: *s\n  t: [{key: a}, {key: x}]\n"},
		{name: "merge hides the field", input: "spec:\n  t: []\n  <<: {t: [{key: a}]}\n", want: "spec:\n  <<: {t: [{key: a}]}\n  t: [{key: a}, {key: x}]\n"},
		{name: "merge source", input: "spec: &s\n  a: 1\nb:\n  <<: *s\n", want: "spec:\n  a: 1\n  t:\n  - key: x\nb:\n  <<:\n    a: 1\n"},
		{
			name: "anchored flow item moves", input: "spec: {t: [{a: 1}, &i {b: 1}]}\nc: *i\n", items: items(item(1, "b", "x"), item(0)),
			want: "spec: {t: [{b: x}, {a: 1}]}\nc: {b: 1}\n",
		},
		{name: "comma first", input: "spec:\n  t: [{a: 1}\n    ,]\n", want: "spec:\n  t: [{a: 1}, {key: x}\n    ,]\n"},
		{name: "removed anchor", input: "spec:\n  t:\n  - key: &k a\nb: *k\n", items: items(), want: "spec:\n  t: []\nb: a\n"},
		{
			name: "merged field removed", input: "a: &i {key: a, s: 1}\nspec:\n  t:\n  - <<: *i\n    v: b # c\n", items: items(item(0, "s", "-")),
			want: "a: &i {key: a, s: 1}\nspec:\n  t:\n  - key: a\n    v: b # c\n",
		},
	}
}

func spliceCases() []spliceCase {
	return append(append(blockCases(), flowCases()...), anchorCases()...)
}

func TestRewrite(t *testing.T) {
	for _, test := range spliceCases() {
		t.Run(test.name, func(t *testing.T) {
			file := load(t, test.input)
			root, edit := parse(t, file.documents[0]), yamlnode.Edit{Path: pathOf("spec.t"), Items: test.items}
			if test.path != "" {
				edit.Path = pathOf(test.path)
			}
			if edit.Items == nil {
				edit.Items = append(keepAll(yamlnode.At(root, edit.Path)), item(isNew, "key", "x"))
			}
			rewrite(t, file.documents[0], root, []yamlnode.Edit{edit})
			if got := string(file.bytes()); got != test.want {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}
