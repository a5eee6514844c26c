package yamlnode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	maxDepth = 1000
	tooDeep  = "the nesting is more than 1,000 levels deep, which is the limit"
)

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
		if !IsNull(root) {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// Parse returns the document's root, with lines counted in the stream and
// columns in Text. Errors are *SyntaxError.
func (s Source) Parse() (*yaml.Node, error) {
	if s.JSON {
		return parseJSON(s.Text, s.Line)
	}
	root, added, err := s.parseYAML()
	if err != nil {
		return nil, s.explain(err, added)
	}
	f := finisher{shift: s.Line - 1 - added}
	if err := f.finish(root, 1); err != nil {
		return nil, err
	}
	return root, nil
}

// Holds reports whether the document, with this text instead of its own, has the value of want.
func (s Source) Holds(text []byte, want *yaml.Node) bool {
	var got *yaml.Node
	var err error
	switch s.Text = text; {
	case !s.JSON:
		got, _, err = s.parseYAML()
	case json.Valid(text):
		got, err = parseJSON(text, s.Line)
	}
	return err == nil && Equal(got, want)
}

// parseYAML also returns how many lines it put ahead of the text.
func (s Source) parseYAML() (root *yaml.Node, added int, err error) {
	var input io.Reader = bytes.NewReader(s.Text)
	if prologue := s.tags; prologue != "" {
		if !isMarker(s.Text[:LineEnd(s.Text, 0)]) {
			prologue += "---\n"
		}
		input, added = io.MultiReader(strings.NewReader(prologue), input), strings.Count(prologue, "\n")
	}
	var document, extra yaml.Node
	decoder := yaml.NewDecoder(input)
	if err := decoder.Decode(&document); err != nil {
		return nil, added, err
	}
	// The parser stops at the root's end, and only notices what follows when asked for more.
	switch err := decoder.Decode(&extra); {
	case err == nil:
		return nil, added, errors.New("found a second document")
	case !errors.Is(err, io.EOF):
		return nil, added, err
	}
	return document.Content[0], added, nil
}

// finisher counts lines in the stream, and refuses what the parser lets through but Helm and kubectl do not.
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
		return &SyntaxError{node.Line, "the alias *" + node.Value + " is inside its own anchor; write the value out"}
	case node.Kind != yaml.AliasNode && depth > maxDepth:
		return &SyntaxError{node.Line, tooDeep}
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
		if node.Kind == yaml.MappingNode && i%2 == 0 && Resolve(child).Kind != yaml.ScalarNode {
			if child.Kind == yaml.MappingNode && child.Line == node.Line && child.Column == node.Column+1 {
				return &SyntaxError{child.Line, unrendered}
			}
			return &SyntaxError{child.Line, "invalid YAML: a key is " + Describe(child) + "; quote it if it is meant as text"}
		}
	}
	return nil
}
