package yamltext

import (
	"bytes"
	"encoding/json"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// jsonReader makes nodes of valid JSON. The YAML parser cannot: it refuses
// surrogate pairs, long keys and some characters, and folds others. Columns count bytes.
type jsonReader struct {
	text                []byte
	at, line, lineStart int
}

func (s Source) parseJSON() (*yaml.Node, error) {
	r := jsonReader{text: s.Text, line: s.Line}
	return r.value(s.depth())
}

// next moves to the next value or closing bracket. The JSON is known to be valid, so commas and colons are skipped like blanks.
func (r *jsonReader) next() byte {
	for ; ; r.at++ {
		switch c := r.text[r.at]; c {
		case '\n':
			r.line, r.lineStart = r.line+1, r.at+1
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (r *jsonReader) value(depth int) (*yaml.Node, error) {
	first := r.next()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.at - r.lineStart + 1}
	switch first {
	case '{':
		node.Kind, node.Tag = yaml.MappingNode, yaml.NodeTagMap
		return node, r.collection(node, depth)
	case '[':
		node.Kind, node.Tag = yaml.SequenceNode, yaml.NodeTagSeq
		return node, r.collection(node, depth)
	case '"':
		return node, r.quoted(node)
	}
	end := r.at + bytes.IndexAny(r.text[r.at:], ",]} \t\r\n")
	node.Value, r.at = string(r.text[r.at:end]), end
	switch {
	case first == 'n':
		node.Tag = yaml.NodeTagNull
	case first == 't' || first == 'f':
		node.Tag = yaml.NodeTagBool
	case strings.ContainsAny(node.Value, ".eE"):
		node.Tag = yaml.NodeTagFloat
	default:
		node.Tag = yaml.NodeTagInt
	}
	return node, nil
}

func (r *jsonReader) collection(node *yaml.Node, depth int) error {
	if depth > maxDepth {
		return tooDeep(r.line)
	}
	node.Style = yaml.FlowStyle
	for r.at++; r.next() != '}' && r.text[r.at] != ']'; {
		child, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	r.at++
	return nil
}

func (r *jsonReader) quoted(node *yaml.Node) error {
	quoted := r.text[r.at:QuotedEnd(r.text, r.at)]
	node.Tag, node.Style, r.at = yaml.NodeTagString, yaml.DoubleQuotedStyle, r.at+len(quoted)
	if bytes.IndexByte(quoted, '\\') < 0 {
		node.Value = string(quoted[1 : len(quoted)-1])
	} else if err := json.Unmarshal(quoted, &node.Value); err != nil {
		return &SyntaxError{Line: r.line, Message: "invalid JSON: " + err.Error()}
	}
	return nil
}
