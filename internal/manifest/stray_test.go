package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func scanFile(file *File, filter Filter) error {
	good := Open("good.yaml", []byte(pod), Named)
	_, err := Scan([]*File{file, good}, filter, func(*Object, *yaml.Node) (bool, error) { return true, nil })
	return err
}

func TestObjectsWithoutAMarkerBetween(t *testing.T) {
	const list = "apiVersion: v1\nitems:\n- {kind: Pod}\n- {kind: Pod}\nkind: List\n"
	strict := workloads
	strict.Lenient = false
	// The line is where the second object starts, or 0 if no pod is lost.
	for text, line := range map[string]int{
		pod + pod: 5, pod + service: 5, service + pod: 3, list + list: 6, list + pod: 6, pod + list: 5, pod + pod + pod: 5,
		list + "apiVersion: v1\nitems: []\nkind: List\n":              6,
		"kind: Pod\nspec: {}\n# Source: b\nkind: Pod\nspec: {}\n":     4,
		`{"kind": "Pod", "spec": {}, "kind": "Pod", "spec": {}}`:      1,
		"apiVersion: v1\nkind: Pod\n" + pod:                           0,
		pod + "metadata: {}\n":                                        0,
		service + "metadata: {}\n" + service + "metadata: {a: 'b'}\n": 0,
	} {
		want := fmt.Sprintf("in.yaml:%d: another object starts here with no --- ahead of it", line)
		layout, refused := errors.AsType[*LayoutError](scanFile(load(t, text), strict))
		if refused != (line > 0) || refused && !strings.HasPrefix(layout.Error(), want) {
			t.Errorf("got %v, want line %d in\n%s", layout, line, text)
		}
		file := load(t, text)
		if err := scanFile(file, workloads); err != nil || strings.Contains(fmt.Sprint(file.Remarks()), want) != (line > 0) {
			t.Errorf("lenient: got %v and %v, want line %d in\n%s", err, file.Remarks(), line, text)
		}
	}
}

func TestRemarks(t *testing.T) {
	for text, want := range map[string]string{
		report + service + "NOTES:\nRun this:\n---\n" + pod:   "[in.yaml:13: this Pod was taken for a part of Helm's notes",
		report + pod + "NOTES:\nkind: Pod\n---\n" + service:   "[]",
		"apiVersion: v1\nKind: Pod\nmetadata: {name: web}\n":  "[in.yaml:1: this object has no kind",
		"apiVersion: v2\nname: chart\nversion: 1.0.0\n---\n~": "[]",
	} {
		file := load(t, text)
		if err := scanFile(file, workloads); err != nil || !strings.HasPrefix(fmt.Sprint(file.Remarks()), want) {
			t.Errorf("got %v and %v, want %s in\n%s", err, file.Remarks(), want, text)
		}
	}
}

func TestFilesInADirectory(t *testing.T) {
	const refused = Status(255)
	utf16 := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	for _, test := range []struct {
		name, text           string
		inDirectory, inChart Status
	}{
		{"a manifest", pod, Read, Read},
		{"no apiVersion", "kind: Pod\nmetadata: {name: a}\n", Read, Read},
		{"braces in a string", pod + "a: '{{ b }}'\n", Read, Read},
		{"JSON with comments", "{\n  // a kind of comment\n  \"a\": 1\n}\n", NoManifest, NoManifest},
		{"values with a kind", "kind: DaemonSet\ntolerations: []\n", NoManifest, NoManifest},
		{"templated values", "kind: DaemonSet\nimage: {{ .Values.image }}\n", NoManifest, NoManifest},
		{"a playbook", "- k8s:\n    definition:\n      apiVersion: v1\n      kind: Pod\n      spec: {{ spec }}\n", NoManifest, NoManifest},
		{"a JSON patch", "- {op: add, path: /a, value: {kind: Pod, metadata: {}}}\n", NoManifest, NoManifest},
		{"a schema", `{"properties": {"apiVersion": {}, "kind": {}}}`, NoManifest, NoManifest},
		{"a page", "<html>404: a kind of: error</html>", NoManifest, NoManifest},
		{"binary data", "\x00\x05\x16\x07\xff", NoManifest, NoManifest},
		{"a template", pod + "spec: {{ .Values.spec }}\n", refused, Template},
		{"a template of others", "{{- if .a }}\n---\n" + service + "{{- end }}\n", refused, Template},
		{"broken YAML", pod + " spec: [\n", refused, refused},
		{"broken and indented", "  apiVersion: v1\n  kind: Pod\n  a: [\n", refused, refused},
		{"broken flow", "{apiVersion: v1, kind: Pod, a: [}\n", refused, refused},
		{"broken JSON", "// a comment\n{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"Pod\"\n}\n", refused, refused},
		{"a fence", "```yaml\n" + pod + "```\n", refused, refused},
		{"Latin-1", pod + "# \xe9\n", refused, refused},
		{"UTF-16 without a mark", utf16(pod), refused, refused},
		{"a bare list", `[{"kind": "Pod", "metadata": {}}]`, refused, refused},
	} {
		for origin, want := range map[Origin]Status{InDirectory: test.inDirectory, InChart: test.inChart} {
			file := Open("in.yaml", []byte(test.text), origin)
			err := scanFile(file, workloads)
			if (err != nil) != (want == refused) || err == nil && file.Status != want {
				t.Errorf("%s, origin %d: got status %d and %v, want %d", test.name, origin, file.Status, err, want)
			}
		}
	}
}

// Whatever is observed, a scan fails and succeeds as it would without.
func TestObservingChangesNoOutcome(t *testing.T) {
	observing := workloads
	observing.Observes = func(*Document, string, string) bool { return true }
	for _, test := range append(scanCases(), scanCase{name: "template in another kind", input: service + "a: {{ b }}\n"}) {
		if len(test.input) > 1000 {
			continue
		}
		outcome := func(filter Filter) string {
			_, err := Scan([]*File{Open("in.yaml", []byte(test.input), Named)}, filter, func(*Object, *yaml.Node) (bool, error) { return true, nil })
			return fmt.Sprint(err)
		}
		if got, want := outcome(observing), outcome(workloads); got != want {
			t.Errorf("%s: got %s, want %s", test.name, got, want)
		}
	}
}
