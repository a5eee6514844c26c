package splice

import (
	"bytes"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

const unknown = -1

// layout is how the document is written around a collection's entries. It is
// picked up on the way down, so the nearest example counts.
type layout struct {
	// anyList finds a block list anywhere in the document, once.
	anyList func() (entry, bool)
	// flow means inside brackets, and inBlock inside a block collection, brackets or not.
	flow, inBlock bool

	// In block style, indent is the column of the entries, from 0, and eol the line break.
	indent int
	eol    string
	// step indents a mapping under its key, listIndent a dash under its key, and dashWidth an item after its dash.
	step, listIndent, dashWidth int
	// flowItems means that a block list's items are written in brackets.
	flowItems bool

	// In flow style, newline is the break and indentation ahead of each entry, or "" on one line, and unit one level of indentation.
	newline, unit string
	colon         string
	// json means that all keys and strings are quoted.
	json bool
}

// outerLayout is the layout to start from. For an item of a block list, new lists are indented like that list.
func outerLayout(source yamltext.Source, root *yaml.Node) layout {
	l := layout{step: 2, listIndent: unknown, dashWidth: 2, unit: source.Step, colon: ": ", json: source.JSON}
	l.anyList = sync.OnceValues(func() (entry, bool) { return blockListIn(root, true) })
	if source.Within == yamltext.BlockList {
		l.inBlock, l.listIndent = true, bytes.IndexByte(source.Margin, '-')
		if item := yamltext.SkipSpace(source.Margin, l.listIndent+1); item < len(source.Margin) {
			l.dashWidth = max(2, item-l.listIndent)
		}
	}
	return l
}

// space is what to write after a comma: a blank, unless the document is compact JSON.
func (l layout) space() string {
	if strings.HasSuffix(l.colon, " ") {
		return " "
	}
	return ""
}

// mayFollowPlainText reports whether the white space may come after unquoted text. Inside a block, the parser refuses a tab there.
func (l layout) mayFollowPlainText(space string) bool {
	return !l.inBlock || !strings.Contains(space, "\t")
}

// under returns the layout with the indentation that a field shows, if its value is a block collection.
func (l layout) under(e entry) layout {
	if e.key == nil || !isBlock(e.value) {
		return l
	}
	first := e.value.Content[0]
	switch {
	case e.value.Kind == yaml.MappingNode:
		if first.Column > e.key.Column {
			l.step = first.Column - e.key.Column
		}
	case !hasProperties(e.value) && e.value.Line > e.key.Line:
		l.listIndent = max(0, e.value.Column-e.key.Column)
		if first.Line == e.value.Line {
			l.dashWidth = max(2, first.Column-e.value.Column)
		}
	}
	return l
}

func (s *splicer) blockLayout(collection *yaml.Node, l layout) layout {
	start := s.content(collection)
	l.indent, l.flowItems, l.inBlock = start-s.lineStart(start), false, true
	if collection.Kind == yaml.MappingNode {
		if list, ok := blockListIn(collection, false); ok {
			l = l.under(list)
		}
		return l
	}
	last := collection.Content[len(collection.Content)-1]
	l.flowItems = len(last.Content) > 0 && !isBlock(last)
	if l.flowItems {
		l = s.fieldLayout(last, l)
	}
	return l
}

// blockListIn finds a field that shows how lists are indented.
func blockListIn(node *yaml.Node, deep bool) (entry, bool) {
	for i := range entryCount(node) {
		e := entryOf(node, i)
		if e.key != nil && e.value.Kind == yaml.SequenceNode && isBlock(e.value) && !hasProperties(e.value) {
			return e, true
		}
		if deep {
			if found, ok := blockListIn(e.value, deep); ok {
				return found, true
			}
		}
	}
	return entry{}, false
}

// withListIndent sets listIndent from any list in the document, if none has been seen on the way down.
func (l layout) withListIndent() layout {
	if l.listIndent == unknown {
		if list, ok := l.anyList(); ok {
			l = l.under(list)
		}
		l.listIndent = max(0, l.listIndent)
	}
	return l
}

func (s *splicer) flowLayout(collection *yaml.Node, l layout) layout {
	l.flow, l.newline = true, ""
	if first := s.entryStart(collection, 0); s.startsLine(first) {
		l.newline = s.newlineBefore(first)
		outer := strings.TrimLeft(s.newlineBefore(s.content(collection)), "\r\n")
		if unit, ok := strings.CutPrefix(strings.TrimLeft(l.newline, "\r\n"), outer); ok && (unit != "" || l.json) {
			l.unit = unit
		} else if l.unit == "" {
			l.unit = "  "
		}
	}
	if count := len(collection.Content); collection.Kind == yaml.SequenceNode && count > 0 {
		return s.fieldLayout(collection.Content[count-1], l)
	}
	return s.fieldLayout(collection, l)
}

// fieldLayout takes the quoting of keys and the spacing of colons from the first field of a flow mapping.
func (s *splicer) fieldLayout(mapping *yaml.Node, l layout) layout {
	if mapping.Kind != yaml.MappingNode || len(mapping.Content) == 0 {
		return l
	}
	key := mapping.Content[0]
	l.json, l.colon = key.Style == yaml.DoubleQuotedStyle, ": "
	if colon, found := s.colonEnd(mapping, key); l.json && found {
		if text := s.slice(s.end(key), s.skipBlanks(colon)); strings.Trim(text, " ") == ":" {
			l.colon = text
		}
	}
	return l
}
