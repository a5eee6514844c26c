package yamlnode

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
	helmyaml "sigs.k8s.io/yaml"
)

func parseOne(t *testing.T, text string) *yaml.Node {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document.Content[0]
}

func helmJSON(t *testing.T, text string) string {
	t.Helper()
	data, err := helmyaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return string(data)
}

func encode(t *testing.T, node *yaml.Node) string {
	t.Helper()
	data, err := yaml.Marshal(node)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLookupsAgreeWithHelm(t *testing.T) {
	const shared = "x: &x {k: x, only: x}\nz: &z {k: z}\nkey: &key k\n"
	for _, mapping := range []string{
		"{k: first, k: last}", "*x", "{<<: *x}", "{<<: *x, k: own}", "{k: own, <<: *x}", "{<<: [*x, *z]}",
		"{<<: *x, <<: *z}", "{<<: {<<: *z}}", `{k: own, "<<": *x}`, "{*key : aliased}", "{<<: [*z, *x], <<: *x}",
	} {
		var want struct{ M map[string]any }
		text := shared + "m: " + mapping
		if err := helmyaml.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		m := Get(parseOne(t, text), "m")
		if got := Text(Get(m, "k")); got != want.M["k"] || len(Pairs(m)) != len(want.M) {
			t.Errorf("%s: got %q among %d fields, want %v", mapping, got, len(Pairs(m)), want.M)
		}
	}
}

func TestDescribe(t *testing.T) {
	var got []string
	for _, item := range Items(parseOne(t, "[~, [], {}, 1.5, true, a]")) {
		got = append(got, Describe(item))
	}
	if want := []string{"empty", "a list", "a mapping", "a number", "a boolean", "a string"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPathString(t *testing.T) {
	if got := (Path{}).Key("spec").Index(1).Key("a.b").Key("\x1b").Key("t").String(); got != `spec[1]["a.b"]["\x1b"].t` {
		t.Error(got)
	}
}

func TestScalarsAgreeWithHelm(t *testing.T) {
	for text := range strings.FieldsSeq(`a true True on y N OFF ~ null 010 0x1F 0o7 0b1 1e3 1_000 -1 +1 .5 1. 12:30 2001-01-01 << = 10Gi 1.2.3 -a '1' "on" !odd yEs`) {
		if got, want := IsString(Get(parseOne(t, "k: "+text), "k")), strings.HasPrefix(helmJSON(t, "k: "+text), `{"k":"`); got != want {
			t.Errorf("IsString(%s) = %v", text, got)
		}
		var got struct{ K any }
		if err := helmyaml.Unmarshal([]byte(encode(t, Mapping(Field{"k", String(text)}))), &got); err != nil || got.K != text {
			t.Errorf("String(%q) is read as %#v, %v", text, got.K, err)
		}
	}
}

// Other readers retype more than Helm's does.
func TestStringQuotes(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "12:30": true, "2001-12-14 21:59:43.10 -5": true, "=": true, "<<": true, "-.INF": true, "1e999": true, "a\nb": true,
		"NoSchedule": false, "10Gi": false, "node.kubernetes.io/not-ready": false,
	} {
		if got := String(text).Style != 0; got != want {
			t.Errorf("%q: quoted = %v", text, got)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"{a: 1, b: [x]}", "b:\n- 'x'\na: 1", true},
		{"[&a {k: 1}, *a, ~]", "[{k: 1}, {<<: {k: 1}}, null]", true},
		{"[yes]", `["yes"]`, false},
		{"[1]", `["1"]`, false},
		{"[~]", `[""]`, false},
		{"[a]", "[a, a]", false},
		{"[[]]", "[{}]", false},
		{"{a: 1}", "{b: 1}", false},
		{"{a: 1, b: 2}", "{b: 1, a: 2}", false},
		{"{a: 1}", "!odd {a: 1}", false},
		{"[&a [1], *a]", "[[1], [2]]", false},
		{laughs(60), laughs(60), true},
	} {
		if got := Equal(parseOne(t, test.a), parseOne(t, test.b)); got != test.want {
			t.Errorf("Equal(%s, %s) = %v", test.a, test.b, got)
		}
	}
}

// laughs doubles in size with each level, if its aliases are expanded.
func laughs(levels int) string {
	text := "l0: &l0 {t: []}\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("l%d: &l%[1]d {a: *l%d, b: *l%[2]d, <<: [*l%[2]d, *l%[2]d]}\n", i, i-1)
	}
	return text
}
