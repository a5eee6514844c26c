package manifest

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 600) }

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func load(t failer, text string) *File {
	t.Helper()
	file, err := Load("in.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return file
}

var workloads = Filter{Wants: wantsWorkloads, Lenient: true, IsList: func(_, kind string) bool { return strings.HasSuffix(kind, "List") }}

func wantsWorkloads(_ *Document, _, kind string) bool {
	return kind == "Pod" || kind == "Deployment" || kind == "DaemonSet" || kind == "StatefulSet" || kind == "Job" || strings.HasSuffix(kind, "List")
}

func roots(file *File) ([]*yaml.Node, error) {
	return Scan([]*File{file}, workloads, func(_ *Object, root *yaml.Node) (*yaml.Node, error) { return root, nil })
}
