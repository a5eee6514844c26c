package manifest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: café
  labels:
    app.kubernetes.io/name: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: web
  template:
    metadata:
      labels:
        app.kubernetes.io/name: web
    spec:
      tolerations:
      - key: dedicated
        operator: Exists
      containers:
      - name: web
        image: "example.com/web:1.2.3"
        args: [--port=8080, --verbose]
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
`

// addEverywhere appends an entry to each pod spec, and returns the loaded file.
func addEverywhere(t failer, data []byte) *File {
	file, err := Load("in.yaml", data)
	if err == nil {
		err = Scan([]*File{file}, wantsWorkloads, func(d *Document, root *yaml.Node) error {
			edited, err := yamlnode.Apply(root, additions(root, nil))
			if err != nil {
				return err
			}
			return d.Rewrite(root, edited)
		})
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return file
}

func additions(object *yaml.Node, path yamlnode.Path) (edits []yamlnode.ListEdit) {
	for i, item := range yamlnode.Items(yamlnode.Get(object, "items")) {
		edits = append(edits, additions(item, path.Key("items").Index(i))...)
	}
	for _, spec := range []yamlnode.Path{pathOf("spec"), pathOf("spec.template.spec")} {
		if list := spec.Key("tolerations"); nodeAt(object, spec.Key("containers")) != nil {
			edits = append(edits, yamlnode.ListEdit{
				Path:  append(path[:len(path):len(path)], list...),
				Items: append(keepAll(nodeAt(object, list)), item(isNew, "key", "added-here")),
			})
		}
	}
	return edits
}

func BenchmarkRewrite(b *testing.B) {
	asJSON, err := helmyaml.YAMLToJSON([]byte(deployment))
	if err != nil {
		b.Fatal(err)
	}
	asItem := "- " + strings.ReplaceAll(strings.TrimSpace(deployment), "\n", "\n  ") + "\n"
	crd := "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n" +
		strings.Repeat("                  description: A field of the resource, explained at some length.\n", 70)
	for _, input := range []struct{ name, head, each, tail string }{
		{"stream", "", "---\n" + deployment, ""},
		{"CRDs", deployment, "---\n" + crd, ""},
		{"ResourceList", "kind: ResourceList\nitems:\n", asItem, ""},
		{"JSONLine", `{"kind":"List","items":[`, string(asJSON) + ",", "{}]}"},
		{"FlowLine", `{kind: List, items: [`, string(asJSON) + ",", "]}"},
	} {
		for _, count := range []int{1000, 10000} {
			b.Run(fmt.Sprint(input.name, "/", count), func(b *testing.B) {
				data := []byte(input.head + strings.Repeat(input.each, count) + input.tail)
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := addEverywhere(b, data).WriteTo(io.Discard); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestCorpusOnlyGains(t *testing.T) {
	corpus := os.Getenv("TOLERATE_CORPUS")
	if corpus == "" {
		t.Skip("TOLERATE_CORPUS is not set")
	}
	names, err := filepath.Glob(filepath.Join(corpus, "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	added := 0
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		output := addEverywhere(t, data).Bytes()
		added += bytes.Count(output, []byte("added-here"))
		if !isSubsequence(withoutPlaceholders(data), withoutPlaceholders(output)) || len(output) > len(data)+200*bytes.Count(output, []byte("added-here")) {
			t.Errorf("%s: other bytes changed", name)
		}
	}
	if added == 0 {
		t.Errorf("no workload in %s", corpus)
	}
}

func withoutPlaceholders(text []byte) string {
	return regexp.MustCompile(`tolerations:\s*(\[\]|null)`).ReplaceAllString(string(text), "tolerations:")
}
