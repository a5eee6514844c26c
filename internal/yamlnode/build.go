package yamlnode

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Field is one field of a mapping to be written. A nil Value means no such field.
type Field struct {
	Key   string
	Value *yaml.Node
}

// String makes a scalar that YAML 1.1 and 1.2 both read as this text.
func String(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: strings.ToValidUTF8(text, "\uFFFD")}
	if mayBeRetyped(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// Int makes an integer.
func Int(n int64) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagInt, Value: strconv.FormatInt(n, 10)}
}

// Mapping makes a mapping of the fields that have a value, in order.
func Mapping(fields ...Field) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap, Content: make([]*yaml.Node, 0, 2*len(fields))}
	for _, field := range fields {
		if field.Value != nil {
			node.Content = append(node.Content, String(field.Key), field.Value)
		}
	}
	return node
}

// FieldsOf is the opposite of Mapping.
func FieldsOf(mapping *yaml.Node) []Field {
	var fields []Field
	for pair := range slices.Chunk(mapping.Content, 2) {
		fields = append(fields, Field{pair[0].Value, pair[1]})
	}
	return fields
}

// Optional is a field of text, which is left out if the text is empty.
func Optional(key, text string) Field {
	if text == "" {
		return Field{Key: key}
	}
	return Field{key, String(text)}
}

// List makes a list.
func List(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq, Content: items}
}

// IsString reports whether Helm and kubectl, which read YAML 1.1, send the node as a JSON string.
func IsString(node *yaml.Node) bool {
	node = Resolve(node)
	if node == nil || node.Kind != yaml.ScalarNode {
		return false
	}
	switch node.ShortTag() {
	case yaml.NodeTagNull, yaml.NodeTagBool, yaml.NodeTagInt, yaml.NodeTagFloat:
		return false
	}
	return node.Style != 0 || !isOldBoolean(node.Value)
}

// isOldBoolean knows the booleans that YAML 1.2 gave up.
func isOldBoolean(text string) bool {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return true
	}
	return false
}

// mayBeRetyped errs on the side of quotes, since readers disagree on the edges of numbers and dates.
func mayBeRetyped(text string) bool {
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "", "~", "null", "true", "false", "<<", "=", ".nan", ".inf", "+.inf", "-.inf":
			return true
		}
	}
	if isOldBoolean(text) {
		return true
	}
	return strings.IndexByte("0123456789+-.", text[0]) >= 0 && strings.Trim(text, "0123456789abcdefABCDEF_.,:+-xXoOtTZ ") == ""
}

// Unstyled returns a copy of parsed JSON as if it had been built here, so that it takes the style of where it is put.
func Unstyled(node *yaml.Node) *yaml.Node {
	if IsString(node) {
		return String(node.Value)
	}
	plain := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Content: make([]*yaml.Node, len(node.Content))}
	for i, child := range node.Content {
		plain.Content[i] = Unstyled(child)
	}
	return plain
}
