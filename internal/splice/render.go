package splice

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// longestKey is a little under the length from which the parser needs a key marked with "?".
const longestKey = 1000

// inline writes a node in flow style.
func (l layout) inline(node *yaml.Node) string {
	var out strings.Builder
	l.writeInline(&out, node)
	return out.String()
}

func (l layout) flowEntry(e entry) string {
	var out strings.Builder
	l.writeFlowEntry(&out, e)
	return out.String()
}

// blockEntry writes an entry on new lines.
func (l layout) blockEntry(e entry) string {
	var out strings.Builder
	l.writeLine(&out)
	l.writeBlockEntry(&out, e)
	return out.String()
}

// value writes what follows an entry's colon or dash: head on the same line, body on new ones.
func (l layout) value(e entry) (head, body string) {
	var out strings.Builder
	l.writeValue(&out, e)
	if text := out.String(); !l.flow && isBlock(e.value) {
		if at := strings.Index(text, l.eol); at >= 0 {
			return text[:at], text[at:]
		}
	}
	return out.String(), ""
}

func (l layout) writeLine(out *strings.Builder) {
	out.WriteString(l.eol)
	for range l.indent {
		out.WriteByte(' ')
	}
}

func (l layout) writeBlockEntry(out *strings.Builder, e entry) {
	if e.key == nil {
		out.WriteByte('-')
		l.writeValue(out, e)
		return
	}
	l.json = false
	if key := l.key(e.key); len(key) > longestKey {
		out.WriteString("? " + key)
		l.writeLine(out)
	} else {
		out.WriteString(key)
	}
	out.WriteByte(':')
	l.writeValue(out, e)
}

func (l layout) writeValue(out *strings.Builder, e entry) {
	if l.flow || !isBlock(e.value) || e.key == nil && l.flowItems {
		if e.key == nil && !l.flow {
			out.WriteString(strings.Repeat(" ", l.dashWidth-2))
		}
		out.WriteByte(' ')
		l.writeInline(out, e.value)
		return
	}
	if hasProperties(e.value) {
		out.WriteString(" " + properties(e.value))
	}
	l.flowItems = false
	switch {
	case e.key == nil:
		l.indent += l.dashWidth
	case e.value.Kind == yaml.MappingNode:
		l.indent += l.step
	default:
		l = l.withListIndent()
		l.indent += l.listIndent
	}
	for i := range entryCount(e.value) {
		if i == 0 && e.key == nil && !hasProperties(e.value) {
			out.WriteString(strings.Repeat(" ", l.dashWidth-1))
		} else {
			l.writeLine(out)
		}
		l.writeBlockEntry(out, entryOf(e.value, i))
	}
}

func (l layout) writeInline(out *strings.Builder, node *yaml.Node) {
	if hasProperties(node) {
		out.WriteString(properties(node) + " ")
	}
	switch node.Kind {
	case yaml.AliasNode:
		out.WriteString("*" + node.Value)
	case yaml.MappingNode:
		l.writeBrackets(out, node, '{', '}')
	case yaml.SequenceNode:
		l.writeBrackets(out, node, '[', ']')
	default:
		out.WriteString(l.scalar(node))
	}
}

func (l layout) writeBrackets(out *strings.Builder, collection *yaml.Node, opening, closing byte) {
	if !l.endsPlainText(l.newline + l.unit) {
		l.newline = ""
	}
	inner := l
	inner.flow = true
	if l.newline != "" {
		inner.newline += l.unit
	}
	out.WriteByte(opening)
	for i := range entryCount(collection) {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(inner.newline)
		if i > 0 && inner.newline == "" {
			out.WriteString(l.space())
		}
		inner.writeFlowEntry(out, entryOf(collection, i))
	}
	if len(collection.Content) > 0 {
		out.WriteString(l.newline)
	}
	out.WriteByte(closing)
}

func (l layout) writeFlowEntry(out *strings.Builder, e entry) {
	if e.key != nil {
		key, colon := l.key(e.key), l.colon
		if len(key) > longestKey && !l.json {
			out.WriteString("? ")
		}
		if !strings.HasSuffix(key, `"`) {
			colon = ": "
		}
		out.WriteString(key + colon)
	}
	l.writeInline(out, e.value)
}

func (l layout) key(key *yaml.Node) string {
	switch {
	case key.Kind == yaml.AliasNode:
		return l.inline(key) + " "
	case hasProperties(key):
		return l.inline(key)
	}
	return l.scalar(key)
}

func properties(node *yaml.Node) string {
	var words []string
	if node.Anchor != "" {
		words = append(words, "&"+node.Anchor)
	}
	if node.Style&yaml.TaggedStyle != 0 {
		words = append(words, tag(node.Tag))
	}
	return strings.Join(words, " ")
}

func tag(name string) string {
	if suffix := strings.TrimPrefix(strings.TrimPrefix(name, "!"), "!"); suffix != name && suffix != "" && escapeTag(suffix) == suffix {
		return name
	}
	return "!<" + escapeTag(name) + ">"
}

func escapeTag(name string) string {
	var out strings.Builder
	for _, c := range []byte(name) {
		if c < utf8.RuneSelf && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))) || strings.IndexByte("_-./:", c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

// scalar always fits on one line, so that it does not depend on its indentation or on what follows.
func (l layout) scalar(node *yaml.Node) string {
	style := node.Style &^ yaml.TaggedStyle
	switch {
	case isBlank(node) && yamlnode.IsNull(node):
		return "null"
	case l.json && node.ShortTag() == yaml.NodeTagString && yamlnode.IsString(node), !isPrintable(node.Value):
	case style == 0 && canBePlain(node.Value, l.flow):
		return node.Value
	case style == yaml.SingleQuotedStyle:
		return "'" + strings.ReplaceAll(node.Value, "'", "''") + "'"
	}
	return doubleQuoted(node.Value)
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

func canBePlain(text string, flow bool) bool {
	if text == "" || text == "-" || strings.IndexByte("?:,[]{}#&*!|>'\"%@` ", text[0]) >= 0 || flow && strings.ContainsAny(text, "?,[]{}") {
		return false
	}
	for _, prefix := range []string{"- ", "---", "..."} {
		if strings.HasPrefix(text, prefix) {
			return false
		}
	}
	last := text[len(text)-1]
	return last != ' ' && last != ':' && !strings.Contains(text, ": ") && !strings.Contains(text, " #")
}

// doubleQuoted uses only the escapes that JSON and YAML share.
func doubleQuoted(text string) string {
	out := make([]byte, 0, len(text)+2)
	out = append(out, '"')
	for _, r := range text {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			out = append(out, '\\', `"\nrt`[short])
		case r <= 0xFFFF && !strconv.IsPrint(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return string(append(out, '"'))
}
