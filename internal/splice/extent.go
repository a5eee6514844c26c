package splice

import (
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// The parser says only where a node starts. These methods find where its parts
// start and end. An entry is a list's item, with its dash, or a mapping's field.

func isCollection(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode
}

func isBlock(node *yaml.Node) bool { return len(node.Content) > 0 && node.Style&yaml.FlowStyle == 0 }

func isBlockScalar(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// isBlank reports whether a scalar is written as nothing, apart from any anchor or tag.
func isBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0
}

func hasProperties(node *yaml.Node) bool {
	return node.Anchor != "" || node.Style&yaml.TaggedStyle != 0
}

func entryCount(collection *yaml.Node) int {
	if collection.Kind == yaml.MappingNode {
		return len(collection.Content) / 2
	}
	return len(collection.Content)
}

// entry has no key in a list.
type entry struct{ key, value *yaml.Node }

func entryOf(collection *yaml.Node, i int) entry {
	if collection.Kind == yaml.MappingNode {
		return entry{collection.Content[2*i], collection.Content[2*i+1]}
	}
	return entry{value: collection.Content[i]}
}

func (e entry) endsInBlockScalar() bool {
	if count := entryCount(e.value); count > 0 {
		return entryOf(e.value, count-1).endsInBlockScalar()
	}
	return isBlockScalar(e.value) || e.key != nil && isBlank(e.value) && isBlockScalar(e.key)
}

func lastLeaf(node *yaml.Node) *yaml.Node {
	for len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	return node
}

// properties returns the end of a node's anchor and tag, or its start if it has none.
func (t *text) properties(node *yaml.Node) int {
	end := t.start(node)
	if len(node.Content) > 0 && node.Line == node.Content[0].Line && node.Column == node.Content[0].Column {
		return end
	}
	anchor, tag := node.Anchor != "", true
	for at := end; ; at = t.skipSpace(end) {
		switch {
		case anchor && t.at(at) == '&':
			anchor, end = false, at+1+len(node.Anchor)
		case tag && t.at(at) == '!' && (node.Style&yaml.TaggedStyle != 0 || t.isBareTag(at) && (len(node.Content) == 0 || at < t.start(node.Content[0]))):
			tag, end = false, t.wordEnd(at)
		default:
			return end
		}
		// A tag on the line after a blank scalar may belong to the next key.
		if next := t.skipSpace(end); isBlank(node) && node.Style == 0 && t.at(next) == '!' && next > t.skipBlanks(end) && !t.standsAlone(next) {
			return end
		}
	}
}

// isBareTag reports whether the word at an offset is the tag "!", which the parser does not record.
func (t *text) isBareTag(at int) bool {
	word := string(t.bytes[at:t.wordEnd(at)])
	return word == "!" || word == "!<!>"
}

// standsAlone reports whether the word at an offset is the last of its line or its flow entry.
func (t *text) standsAlone(at int) bool {
	next := t.skipBlanks(t.wordEnd(at))
	return t.endsWord(next) || strings.IndexByte("#,]}", t.at(next)) >= 0
}

// content returns where a node starts after its anchor and tag.
func (t *text) content(node *yaml.Node) int { return t.skipSpace(t.properties(node)) }

// isBracketed is false for a block collection, and for the bare pair in [key: value].
func (t *text) isBracketed(node *yaml.Node) bool {
	return node.Style&yaml.FlowStyle != 0 && (node.Kind == yaml.SequenceNode || t.at(t.content(node)) == '{')
}

func (t *text) end(node *yaml.Node) int {
	switch {
	case node.Kind == yaml.AliasNode:
		return t.start(node) + 1 + len(node.Value)
	case isCollection(node) && t.isBracketed(node):
		return t.entryStart(node, entryCount(node)) + 1
	case isCollection(node):
		return t.entryEnd(node, entryCount(node)-1)
	case isBlank(node):
		return t.properties(node)
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return yamltext.QuotedEnd(t.bytes, t.content(node))
	case isBlockScalar(node):
		return t.blockScalarEnd(node)
	}
	end, _ := t.follow(t.content(node), node.Value)
	return end
}

// follow steps through a scalar's text and value together, which without escapes differ only in white
// space. It returns the end of the last visible character, and how many line breaks the value has after that.
func (t *text) follow(at int, value string) (end, breaks int) {
	for i, r := range value {
		switch r {
		case ' ', '\t':
		case '\n', '\u2028', '\u2029':
			breaks++
		default:
			_, size := utf8.DecodeRuneInString(value[i:])
			at, breaks = min(t.skipWhite(at)+size, len(t.bytes)), 0
		}
	}
	return at, breaks
}

// blockScalarEnd returns the end of the last line that adds to the value.
func (t *text) blockScalarEnd(node *yaml.Node) int {
	headerEnd := t.lineEnd(t.content(node))
	at, breaks := t.follow(headerEnd, node.Value)
	if at == headerEnd && node.Value != "" {
		breaks++
	}
	if last, _ := utf8.DecodeLastRuneInString(node.Value); strings.ContainsRune("\n\u2028\u2029", last) {
		breaks--
	}
	for at = t.lineEnd(at); breaks > 0; breaks-- {
		at = t.lineEnd(t.nextLine(at))
	}
	return at
}

// entryStart returns where entry i starts. In brackets, i may be the number of entries, for the closing bracket.
func (t *text) entryStart(collection *yaml.Node, i int) int {
	if i == 0 {
		if t.isBracketed(collection) {
			return t.skipSpace(t.content(collection) + 1)
		}
		return t.content(collection)
	}
	at := t.skipSpace(t.entryEnd(collection, i-1))
	if t.at(at) == ',' {
		return t.skipSpace(at + 1)
	}
	return at
}

func (t *text) entryEnd(collection *yaml.Node, i int) int {
	e := entryOf(collection, i)
	if e.key == nil || !isBlank(e.value) || hasProperties(e.value) {
		return t.end(e.value)
	}
	// The parser's position of a missing value may be that of the next token.
	end, hasColon := t.colonEnd(collection, e.key)
	if next := t.skipSpace(end); hasColon && t.at(next) == '!' && next == t.start(e.value) {
		return t.wordEnd(next)
	}
	return end
}

// colonEnd returns the end of the colon after a key, or the key's own end if there is none.
func (t *text) colonEnd(collection, key *yaml.Node) (end int, found bool) {
	end = t.end(key)
	colon := t.skipSpace(end)
	// In block style, the next key after "? key" may be plain text that starts with a colon.
	if t.at(colon) != ':' || collection.Style&yaml.FlowStyle == 0 && !t.endsWord(colon+1) {
		return end, false
	}
	return colon + 1, true
}
