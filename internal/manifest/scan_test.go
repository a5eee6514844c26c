package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const (
	pod     = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n"
	service = "apiVersion: v1\nkind: Service\n"
	report  = "NAME: a\nSTATUS: pending-install\nREVISION: 1\nHOOKS:\nMANIFEST:\n---\n"
)

// scanCase wants each visited document's kind and line, or the start of an error.
type scanCase struct{ name, input, want string }

func scanCases() []scanCase {
	return []scanCase{
		{"empty", "", ""},
		{"comments and nulls", "# a\n---\n---\n~\n...\n", ""},
		{"skips others", service + "---\n# c\n" + pod + "---\n" + service, "Pod:5"},
		{"only others", service, ""},
		{"strings ahead of the kind", "apiVersion: v1\ndata: {a: 'b'}\nkind: ConfigMap\n", ""},
		{"broken other", service + "a: [\n---\n" + pod, "Pod:5"},
		{"broken indented other", " apiVersion: v1\n kind: Service\n a: [\n", ""},
		{"duplicate kind", service + "kind: Pod\n", "Pod:1"},
		{"merged kind", service + "<<: {kind: Pod}\n", "Pod:1"},
		{"marker in a string", pod + "a: |\n  ---\n  ...\nb: ---\n---x: 1\n", "Pod:1"},
		{"joined files", "\uFEFF" + pod + "\uFEFF---\n" + pod + "---\n\uFEFF" + pod + "---# c\n" + pod, "Pod:1 Pod:6 Pod:11 Pod:16"},
		{"directives", "%YAML 1.2\n---\n" + pod + "%YAML 1.1\n# c\n---\n" + pod + "...\n" + pod, "Pod:3 Pod:10 Pod:15"},
		{"CR", strings.ReplaceAll(service+"---\n"+pod, "\n", "\r"), "Pod:4"},
		{"UTF-16", "\xFF\xFEk\x00i\x00n\x00d\x00:\x00 \x00P\x00o\x00d\x00", "Pod:1"},
		{"JSON values", "{\"kind\":\"Pod\"}{\"kind\":\"List\"}\n\n {\"kind\":\n\"Job\"} # c\n---\n{\"kind\":\"Pod\"}", "Pod:1 List:1 Job:3 Pod:6"},
		{"Helm's pull", "Pulled: r.example/c:1\nDigest: sha256:0\n---\n" + pod, "Pod:4"},
		{"Helm's warning", "WARNING: Kubernetes configuration file is group-readable. Location: /a\n---\n" + pod, "Pod:3"},
		{"Helm's progress", "\x1b[1mSaving 1 charts\n...Successfully got an update from the \"kind\" chart repository\n\"a\" has been added: x: y\n---\n" + pod, "Pod:5"},
		{"Helm's dry run", "NAME: a\nREVISION: 1\nHOOKS:\nMANIFEST:\n---\n" + pod + "\nNOTES:\nRun it: like: this\n---\nkind: Pod\n[", "Pod:6"},
		{"Helm's values", "NAME: a\nREVISION: 1\nUSER-SUPPLIED VALUES:\n{}\nCOMPUTED VALUES:\nkind: Job\nMANIFEST:\n---\n" + pod, "Pod:9"},
		{"two reports", report + pod + "\nNOTES:\nThanks\n" + report + pod, "Pod:7 Pod:20"},
		{"two reports without notes", report + pod + "Release \"a\" has been upgraded. Happy Helming!\n" + report + pod, "Pod:7 Pod:18"},
		{"two reports with CRLF", strings.ReplaceAll("\uFEFF"+report+pod+"NOTES:\n\uFEFF"+report+pod, "\n", "\r\n"), "Pod:7 Pod:18"},
		{"a report after manifests", pod + report + pod, "Pod:1 Pod:11"},
		{"a template after a report", report + pod + "NOTES:\n---\nbye: [\n---\n# Source: a.yaml\n" + pod, "Pod:7 Pod:16"},
		{"a report without manifests", "NAME: a\nREVISION: 1\nNOTES:\n---\n[\n" + report + pod, "Pod:12"},
		{"a hook in JSON", "NAME: a\nREVISION: 1\nHOOKS:\n---\n{\"kind\": \"Job\"}\n\nMANIFEST:\n---\n" + pod, "Job:5 Pod:9"},
		{"a report without markers", "NAME: a\nREVISION: 1\nHOOKS:\nMANIFEST:\n" + pod, "Pod:5"},
		{"values with an apiVersion", "NAME: a\nREVISION: 1\nCOMPUTED VALUES:\napiVersion: [\nHOOKS:\n---\n" + pod + "MANIFEST:\n", "Pod:7"},
		{"a report in a string", pod + "a: |\n  NAME: a\n  REVISION: 1\nNOTES:\n---\n" + pod, "Pod:1 Pod:10"},
		{"megabyte line", pod + "a: " + strings.Repeat("x", 1<<20), "Pod:1"},
		{"deepest", pod + "a: " + strings.Repeat("[", 999) + strings.Repeat("]", 999), "Pod:1"},

		{"bad indentation", service + "---\n" + pod + "spec:\n  a:\n    b: 1\n   c: 2\n  d: 3\n", "in.yaml:11: Pod web: invalid YAML: did not find expected key; check the indentation"},
		{"kind out of place", "apiVersion: v1\nmetadata:\n  name: web\n kind: Pod\n---\n" + service, "in.yaml:4: Pod web: invalid YAML"},
		{"tab", pod + "spec:\n  a: 1\n\tb: 2\n", "in.yaml:7: Pod web: invalid YAML: found a tab character that violates indentation; indent with spaces"},
		{"no-break space", "apiVersion:\u00a0v1\nkind: Pod\n", "in.yaml:2: Pod: invalid YAML: mapping values are not allowed in this context; replace the no-break space (U+00A0) on line 1"},
		{"Markdown fence", "```yaml\n" + pod + "```\n", "in.yaml:1: Pod web: invalid YAML: found character that cannot start any token; remove the Markdown fence"},
		{"JavaScript comment", "// c\n" + pod, "in.yaml:2: Pod web: invalid YAML: mapping values are not allowed in this context; // starts no comment"},
		{"JavaScript comment ahead of JSON", "// c\n{\n  \"kind\": \"Pod\"\n}\n", "in.yaml:3: Pod: invalid YAML: mapping values are not allowed in this context; // starts no comment"},
		{"too many documents", strings.Repeat("{}", 2_000_001), "in.yaml:1: the file has more than 2 million documents"},
		{"open quote", pod + "a: 'b\nc: d\n", "in.yaml:5: Pod web: invalid YAML: found unexpected end of stream; look for a missing quote"},
		{"unknown anchor", "a: &x 1\n---\n" + pod + "a: *x\nb: 1\n", "in.yaml:7: Pod web: invalid YAML: an alias has no anchor; an anchor must come before"},
		{"cycle", pod + "a: &x\n  b: *x\n", "in.yaml:6: Pod web: an alias is inside its own anchor"},
		{"text after the root", "  kind: Pod\nb: 1\n", "in.yaml:2: Pod: invalid YAML: did not find expected <document start>"},
		{"control character", "kind: Pod\nmetadata:\n  name: a\x1b[2Jb\n", `in.yaml:3: Pod a\x1b: invalid YAML: control characters are not allowed`},
		{"cut JSON", "{\"kind\":\"Job\"}\n{\"kind\": \"Pod\",\n\"metadata\": {\"name\": \"web\"", "in.yaml:3: Pod web: invalid YAML: did not find expected ',' or '}'"},
		{"list as a key", pod + "[a]: b\n", "in.yaml:5: Pod web: invalid YAML: a key is a list"},
		{"template that parses", pod + "a: {{ .Values.a }}\n", "in.yaml:5: Pod web: this is an unrendered template"},
		{"template that does not", pod + "  labels:\n    {{- include \"a\" . | nindent 4 }}\nb: 1\n", "in.yaml:6: Pod web: this is an unrendered template"},
		{"template around", "{{- if .Values.a }}\n" + service + "{{- end }}\n", "in.yaml:1: Service: this is an unrendered template"},
		{"template alone", "{{ include \"a\" . }}\n", "in.yaml:1: this is an unrendered template"},
		{"braces in text", pod + "a: |\n  {{ .b }}\nc: '{{ d }}'\n", "Pod:1"},
		{"too deep", pod + "a: " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000), "in.yaml:5: Pod web: the nesting is more than 1,000"},
		{"far too deep", pod + "a: " + strings.Repeat("[", 20000), "in.yaml:5: Pod web: the nesting is more than 1,000"},
		{"too deep JSON", `{"kind":"Pod","a":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + "}", "in.yaml:1: Pod: the nesting is more than 1,000"},
		{"no object", "# c\nreplicas: 1\n", "in.yaml:2: the input holds no Kubernetes object"},
		{"prose", "Error: chart not found: x: y\n", "in.yaml:1: the input holds no Kubernetes object"},
		{"kind in a string", "a: \"\napiVersion: v1\nkind: Service\nb\"\n", "in.yaml:1: the input holds no Kubernetes object"},
		{"bare list", `[{"kind": "Pod"}]`, "in.yaml:1: the input is a bare list"},
		{"bare list beside an object", pod + "---\n- - {kind: Pod, metadata: {}}\n", "in.yaml:6: the input is a bare list"},
		{"broken in a second report", report + pod + report + pod + " a: [\n", "in.yaml:21: Pod web: invalid YAML"},
		{"only a report", "NAME: a\nREVISION: 1\nNOTES:\nThanks\n", "in.yaml:1: the input holds no Kubernetes object"},
		{"HTML", "\n<!DOCTYPE html>\n<html>", "in.yaml:2: the input holds no Kubernetes object"},
		{"gzip", "\x1f\x8b\x08\x00\x00", "in.yaml:1: this is binary data"},
		{"Latin-1", pod + "# \xe9\n", "in.yaml:5: this is binary data, or text that is not UTF-8"},
		{"UTF-16 without a mark", "k\x00i\x00", "in.yaml:1: this is binary data, or text that is not UTF-8"},
		{"Latin-1 after a mark", "\uFEFF" + pod + "# \xe9\n", "in.yaml:5: this is binary data, or text that is not UTF-8"},
		{"UTF-32", "\xFF\xFE\x00\x00", "in.yaml:1: this is binary data, or text that is not UTF-8"},
	}
}

func TestScan(t *testing.T) {
	for _, test := range scanCases() {
		t.Run(test.name, func(t *testing.T) {
			got, err := scanKinds(test.input)
			if wantsError := strings.HasPrefix(test.want, "in.yaml"); wantsError != (err != nil) ||
				wantsError && !strings.HasPrefix(err.Error(), test.want) || !wantsError && got != test.want {
				t.Errorf("got %q, %v\nwant %s", got, err, test.want)
			}
		})
	}
}

func scanKinds(input string) (string, error) {
	file, err := Load("in.yaml", []byte(input))
	if err != nil {
		return "", err
	}
	seen, err := Scan([]*File{file}, workloads, func(_ *Object, root *yaml.Node) (string, error) {
		return fmt.Sprintf("%s:%d", yamlnode.Text(yamlnode.Get(root, "kind")), root.Line), nil
	})
	return strings.Join(seen, " "), err
}

func TestScanSeesAllFilesTogether(t *testing.T) {
	files := []*File{load(t, "replicas: 1\n"), load(t, "---\n# Source: c/templates/a.yaml \r\n"+pod+"--- # Source: b.yaml\n"+pod+"# Source: no\n---\n"+pod)}
	templates, err := Scan(files, workloads, func(o *Object, _ *yaml.Node) (string, error) {
		return fmt.Sprint(o.Line(), " ", o.Template(), " ", o.Contains("Source: no")), nil
	})
	if want := []string{"3 c/templates/a.yaml false", "8 b.yaml true", "14  false"}; err != nil || !slices.Equal(templates, want) {
		t.Errorf("got %q, %v", templates, err)
	}
}

func TestScanReturnsTheEarliestError(t *testing.T) {
	file := load(t, strings.Repeat(pod+"---\n", 200))
	for range 20 {
		_, err := Scan([]*File{file}, workloads, func(o *Object, _ *yaml.Node) (bool, error) {
			if o.Line() > 500 {
				return false, fmt.Errorf("line %d", o.Line())
			}
			return true, nil
		})
		if err == nil || err.Error() != "line 501" {
			t.Fatal(err)
		}
	}
}

// headerLines can be put together to hide, fake and override a kind.
func headerLines() []string {
	return []string{
		"apiVersion: v1", "kind: Pod", "kind: Service", "kind: 'Service' # c", "kind : Pod", `"kind": Pod`, `"k\x69nd": Pod`, "kind:", "  Pod", "  List", "kind: Service List",
		"<<: {kind: Pod}", "a: &k kind", "*k : Pod", "? kind", ": Pod", "!!str kind: Pod", "&x kind: Pod", "kind: &y Pod", "kind: !!str Pod", "kind: >-", "kind: null",
		`b: "open`, `close"`, "c: {", "d: e}", "f: |", "  kind: Pod", "g:", "- kind: Pod", "", "# kind: Pod", "kinds: Pod", "h: i\u2028kind: Pod", "j: k\rkind: Pod",
	}
}

func TestSkippingEqualsParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			lines := rapid.SliceOfN(rapid.SampledFrom(headerLines()), 1, 5).Draw(t, "lines")
			requireSameScan(t, strings.Join(lines, "\n"))
		}
	})
}

// requireSameScan compares a scan that skips with what Helm's reader makes of one document.
func requireSameScan(t failer, text string) {
	var value any
	err := helmyaml.Unmarshal([]byte(text), &value)
	file := load(t, text)
	if err != nil || len(file.Documents) != 1 {
		return
	}
	if _, err := file.Documents[0].parse(); err != nil {
		return // Helm's reader ignores what follows the root.
	}
	fields, _ := value.(map[string]any)
	kind, _ := fields["kind"].(string)
	seen, err := roots(file)
	visited := len(seen) > 0
	if wantsWorkloads(nil, "", kind) && !visited || value != nil && (err == nil) != (kind != "") {
		t.Fatalf("kind = %q, visited = %v, error = %v in %q", kind, visited, err, text)
	}
}

func TestAPageIsRefusedBesideManifests(t *testing.T) {
	_, err := Scan([]*File{load(t, pod), load(t, "<html>404: Not Found: try again</html>")}, workloads, func(*Object, *yaml.Node) (bool, error) { return true, nil })
	if err == nil || !strings.Contains(err.Error(), "holds no Kubernetes object") {
		t.Errorf("got %v", err)
	}
}
