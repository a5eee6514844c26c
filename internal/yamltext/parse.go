package yamltext

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const maxDepth = 1000

// ParseAll reads a file of YAML or JSON in any accepted encoding, and returns
// the root of each document that is not empty or null. Errors are *SyntaxError.
func ParseAll(data []byte) ([]*yaml.Node, error) {
	text, err := Decode(data)
	if err != nil {
		return nil, err
	}
	sources, err := Split(text)
	if err != nil {
		return nil, err
	}
	var roots []*yaml.Node
	for _, source := range sources {
		root, err := source.Parse()
		if err != nil {
			return nil, err
		}
		if !yamlnode.IsNull(root) {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// Parse returns the root of the document or item, with lines counted in the
// stream and columns in Text. Errors are *SyntaxError.
func (s Source) Parse() (*yaml.Node, error) {
	root, err := s.parse()
	if err != nil {
		return nil, s.explain(err)
	}
	return root, nil
}

// parse is Parse with the parser's raw error, which saves the costly search for the faulty line.
func (s Source) parse() (*yaml.Node, error) {
	if s.JSON {
		return s.parseJSON()
	}
	root, err := s.parseYAML()
	if err != nil {
		return nil, err
	}
	f := finisher{shift: s.Line - 1 - strings.Count(s.prologue(), "\n")}
	return root, f.finish(root, s.depth())
}

// depth is how deep the source's root lies in its document: an item is inside the root and `items`.
func (s Source) depth() int {
	if s.Within == Stream {
		return 1
	}
	return 3
}

// Holds reports whether text can take the place of the source's own, and then has the value of want.
func (s Source) Holds(text []byte, want *yaml.Node) bool {
	if !s.keepsEdges(text) || s.JSON && !json.Valid(text) {
		return false
	}
	s.Text = text
	got, err := s.parse()
	return err == nil && yamlnode.Equal(got, want)
}

// keepsEdges checks what a parse of the text alone cannot see, but its neighbours depend on:
// the line break at its end, and an item's closing brace or the column of its dash.
func (s Source) keepsEdges(text []byte) bool {
	if s.Within == Brackets {
		return bytes.HasSuffix(text, []byte("}"))
	}
	if s.Within == BlockList && !bytes.HasPrefix(text, s.Text[:bytes.IndexByte(s.Text, '-')+1]) {
		return false
	}
	return bytes.HasSuffix(text, []byte("\n")) || !bytes.HasSuffix(s.Text, []byte("\n"))
}

// prologue is the lines that the parser needs ahead of the text.
func (s Source) prologue() string {
	prologue := s.tags
	if prologue != "" && !isMarker(s.Text[:LineEnd(s.Text, 0)]) {
		prologue += "---\n"
	}
	if s.Within == Brackets {
		prologue += "[\n"
	}
	return prologue
}

// parseYAML reads an item as a list of one, so that it means what it does in its place.
func (s Source) parseYAML() (*yaml.Node, error) {
	epilogue := ""
	if s.Within == Brackets {
		epilogue = "]"
	}
	var document, extra yaml.Node
	decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader(s.prologue()), bytes.NewReader(s.Text), strings.NewReader(epilogue)))
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	// The parser stops at the root's end, and only notices what follows when asked for more.
	switch err := decoder.Decode(&extra); {
	case err == nil:
		return nil, errors.New("found a second document")
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	root := document.Content[0]
	switch {
	case s.Within == Stream:
		return root, nil
	case len(yamlnode.Items(root)) != 1:
		return nil, errors.New("expected one item")
	}
	return root.Content[0], nil
}

// finisher shifts each node's line to count from the start of the stream, and refuses what the parser lets through but Helm and kubectl do not.
type finisher struct {
	shift int
	// open holds the anchored nodes around the current one.
	open map[*yaml.Node]bool
}

func (f *finisher) finish(node *yaml.Node, depth int) error {
	node.Line += f.shift
	switch {
	case node.Kind == yaml.ScalarNode:
		return nil
	case node.Kind == yaml.AliasNode && f.open[node.Alias]:
		return &SyntaxError{Line: node.Line, Message: "an alias is inside its own anchor; write the value out"}
	case node.Kind != yaml.AliasNode && depth > maxDepth:
		return tooDeep(node.Line)
	case node.Anchor != "":
		if f.open == nil {
			f.open = map[*yaml.Node]bool{}
		}
		f.open[node] = true
		defer delete(f.open, node)
	}
	for i, child := range node.Content {
		if err := f.finish(child, depth+1); err != nil {
			return err
		}
		if node.Kind == yaml.MappingNode && i%2 == 0 && yamlnode.Resolve(child).Kind != yaml.ScalarNode {
			if child.Kind == yaml.MappingNode && child.Line == node.Line && child.Column == node.Column+1 {
				return unrendered(child.Line)
			}
			return &SyntaxError{Line: child.Line, Message: "invalid YAML: a key is " + yamlnode.Describe(child) + "; quote it if it is meant as text"}
		}
	}
	return nil
}
