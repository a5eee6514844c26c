package patches

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"
)

// asPatched reads a value back as kustomize reads a patch.
func asPatched(t *testing.T, node *kyaml.RNode, forTest bool) string {
	t.Helper()
	value, err := plainValue(node.YNode(), forTest)
	must(t, err)
	text, err := encode(value)
	must(t, err)
	read, err := yaml.YAMLToJSON(text)
	must(t, err)
	return string(read)
}

func TestATestedValueIsWhatKustomizeReads(t *testing.T) {
	for _, value := range []string{
		"yes", "'on'", "true", "True", "~", "''", "010", "0o17", "0x1F", "1_000", "1.0", "1e3", "1e30", "'1e3'", "12:30",
		"9223372036854775807", "2024-01-02", "'2024-01-02'", "!!str 5", "!custom text", "!!binary aGk=", `"a\nb <&> 🚀"`, "'# x: y'",
		"{}", "[]", "[&a {on: 1}, *a, {<<: *a, b: 2}]",
	} {
		node := kyaml.MustParse("value: " + value)
		want, err := node.MarshalJSON()
		must(t, err)
		if got := asPatched(t, node, true); got != string(want) {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestAWrittenDateStaysText(t *testing.T) {
	if got, want := asPatched(t, kyaml.MustParse("value: 2024-01-02"), false), `{"value":"2024-01-02"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValuesThatNoPatchCanHold(t *testing.T) {
	nested := "l0: &l0 [x]\n"
	for i := 1; i < 40; i++ {
		nested += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i, i-1)
	}
	if _, err := plainValue(kyaml.MustParse(nested).YNode(), true); !errors.Is(err, errTooLarge) {
		t.Errorf("nested aliases: got %v", err)
	}
	if _, err := plainValue(kyaml.MustParse("value: .inf").YNode(), true); err == nil || !strings.Contains(err.Error(), `".inf"`) {
		t.Errorf("infinity: got %v", err)
	}
}
