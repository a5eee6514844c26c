package manifest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/seeded"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// FuzzSplit holds the splitter to a parser that reads the whole stream, and the peek to the parser.
func FuzzSplit(f *testing.F) {
	for _, test := range scanCases() {
		if len(test.input) < 1000 {
			f.Add([]byte(test.input))
		}
	}
	f.Add([]byte(strings.Join(headerLines(), "\n---\n")))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Load("in", data)
		if err == nil {
			_, err = roots(file)
			if !bytes.Equal(file.Bytes(), file.Original()) {
				t.Fatal("the bytes changed")
			}
			requireSameDocuments(t, file)
		}
		if err != nil && strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Fatalf("control characters in %q", err)
		}
	})
}

func requireSameDocuments(t *testing.T, file *File) {
	var got []*yaml.Node
	for _, d := range file.Documents {
		root, err := d.parse()
		if err != nil || d.source.JSON {
			return
		}
		if found, sure := peek(d.source); sure {
			for key, peeked := range map[string]string{"apiVersion": found.apiVersion, "kind": found.kind} {
				if value := yamlnode.Get(root, key); value != nil && value.Value != peeked {
					t.Fatalf("peeked %s %q, parsed %q", key, peeked, value.Value)
				}
			}
		}
		if !yamlnode.IsNull(root) {
			got = append(got, root)
		}
	}
	// In these the splitter follows kubectl, YAML 1.2 or Helm's output on purpose.
	for _, exception := range []string{"---#", "\uFEFF", "%YAML", "%TAG", "REVISION: "} {
		if bytes.Contains(file.Original(), []byte(exception)) {
			return
		}
	}
	want, err := parseStream(file.Original())
	if err == nil && !yamlnode.Equal(yamlnode.List(got...), yamlnode.List(want...)) {
		t.Fatalf("%d documents differ from the parser's %d", len(got), len(want))
	}
}

func parseStream(text []byte) (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if !yamlnode.IsNull(&document) {
			roots = append(roots, document.Content[0])
		}
	}
}

func TestTokenSoup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 10000 {
		requireSameDocuments(t, load(t, seeded.Soup(random)))
	}
}
