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

// blockEntry writes an entry on new lines, starting with a line break.
func (l layout) blockEntry(e entry) string { return l.lineBreak() + l.blockEntryInPlace(e) }

func (l layout) lineBreak() string { return l.eol + strings.Repeat(" ", l.indent) }

// blockEntryInPlace writes an entry from its dash or key on.
func (l layout) blockEntryInPlace(e entry) string {
	if e.key == nil {
		return "-" + l.value(e)
	}
	l.json = false
	key := l.key(e.key)
	if len(key) > longestKey {
		key = "? " + key + l.lineBreak()
	}
	return key + ":" + l.value(e)
}

// splitValue returns what value writes in two parts: head for the line of the colon or dash, and body for new lines.
func (l layout) splitValue(e entry) (head, body string) {
	text := l.value(e)
	if at := strings.Index(text, l.eol); at >= 0 && !l.flow && isBlock(e.value) {
		return text[:at], text[at:]
	}
	return text, ""
}

// value writes what follows an entry's colon or dash.
func (l layout) value(e entry) string {
	gap := " "
	if e.key == nil && !l.flow {
		gap = strings.Repeat(" ", l.dashWidth-1)
	}
	if l.flow || !isBlock(e.value) || e.key == nil && l.flowItems {
		return gap + l.inline(e.value)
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
	lineBreak := l.lineBreak()
	entries := strings.Join(eachEntry(e.value, l.blockEntryInPlace), lineBreak)
	switch {
	case hasProperties(e.value):
		return " " + properties(e.value) + lineBreak + entries
	case e.key == nil:
		return gap + entries
	}
	return lineBreak + entries
}

func eachEntry(collection *yaml.Node, write func(entry) string) []string {
	texts := make([]string, entryCount(collection))
	for i := range texts {
		texts[i] = write(entryOf(collection, i))
	}
	return texts
}

// inline writes a node in flow style.
func (l layout) inline(node *yaml.Node) string {
	prefix := ""
	if hasProperties(node) {
		prefix = properties(node) + " "
	}
	switch node.Kind {
	case yaml.AliasNode:
		return prefix + "*" + node.Value
	case yaml.MappingNode:
		return prefix + "{" + l.insideBrackets(node) + "}"
	case yaml.SequenceNode:
		return prefix + "[" + l.insideBrackets(node) + "]"
	}
	return prefix + l.scalar(node)
}

func (l layout) insideBrackets(collection *yaml.Node) string {
	l.flow = true
	if len(collection.Content) == 0 || l.newline == "" || !l.mayFollowPlainText(l.newline+l.unit) {
		l.newline = ""
		return strings.Join(eachEntry(collection, l.flowEntry), ","+l.space())
	}
	closing := l.newline
	l.newline += l.unit
	return l.newline + strings.Join(eachEntry(collection, l.flowEntry), ","+l.newline) + closing
}

func (l layout) flowEntry(e entry) string {
	if e.key == nil {
		return l.inline(e.value)
	}
	key, colon := l.key(e.key), l.colon
	if len(key) > longestKey && !l.json {
		key = "? " + key
	}
	if !strings.HasSuffix(key, `"`) {
		colon = ": "
	}
	return key + colon + l.inline(e.value)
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
