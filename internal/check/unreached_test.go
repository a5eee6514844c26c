package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tolerate-fn/tolerate/internal/check"
)

func widget(body string) string {
	return "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n" + body + "\n"
}

func configMap(text string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {pod.yaml: %q}\n", text)
}

type hidingPlace struct{ name, manifest, wantPath string }

func hidingPlaces() []hidingPlace {
	const inString = `data["pod.yaml"]`
	return []hidingPlace{
		{"list", widget("spec: {pools: [{size: 1}, {tolerations: [{key: a}]}, {tolerations: []}]}"), "spec.pools[1].tolerations"},
		{"odd keys", widget(`spec: {"a.b *[0]": {agentTolerations: [{operator: Exists}]}}`), `spec["a.b *[0]"].agentTolerations`},
		{"pod template", widget("spec: {template: {spec: {containers: [{image: i}]}}}"), "spec.template.spec.tolerations"},
		{"containers without images", widget("spec: {containers: [{name: limits}]}"), ""},
		{"status", widget("status: {tolerations: [{key: a}]}"), ""},
		{"schema", widget("spec: {properties: {tolerations: {type: array}}}"), ""},
		{"known kind", tolerating("Deployment", "{key: a}"), ""},
		{"RuntimeClass", "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nscheduling: {tolerations: [{key: a}]}", ""},
		{"CRD's default", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {default: {tolerations: [{key: a}]}}", ""},
		{"YAML in a string", configMap("spec:\n  tolerations:\n  - key: a\n"), inString},
		{"JSON in a string", configMap(`{"containers": [{"image": "i"}]}`), inString},
		{"template in a string", configMap("spec:\n  {{- if .On }}\n  tolerations:\n  {{- end }}\n  a: b\n"), inString},
		{"prose in a string", configMap("note: mind the tolerations of all containers\n"), ""},
	}
}

func TestUnreached(t *testing.T) {
	for _, test := range hidingPlaces() {
		t.Run(test.name, func(t *testing.T) {
			var got string
			for _, finding := range check.InObject(resources(t, test.manifest)[0]) {
				got += finding.Path.String()
			}
			if got != test.wantPath {
				t.Errorf("found %q, want %q", got, test.wantPath)
			}
			if got != "" && !check.MayHide(func(text string) bool { return strings.Contains(test.manifest, text) }) {
				t.Error("MayHide would have skipped this document")
			}
		})
	}
}

func TestUnreachedVisitsAnAnchorOnce(t *testing.T) {
	body := "spec:\n  l0: &l0 {tolerations: [{key: a}]}\n"
	for level := 1; level <= 60; level++ {
		body += fmt.Sprintf("  l%d: &l%[1]d [*l%d, *l%[2]d]\n", level, level-1)
	}
	if findings := check.InObject(resources(t, widget(body))[0]); len(findings) != 1 || findings[0].Path.String() != "spec.l0.tolerations" {
		t.Errorf("got %+v", findings)
	}
}
