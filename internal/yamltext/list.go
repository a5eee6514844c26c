package yamltext

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const itemsKey = "items"

// List is a document that has been cut at the items of its `items` field.
//
// The cuts go by indentation or brackets, so one may lie inside a string. The item ahead of
// such a cut does not parse, and nor does an item that uses another's anchor. So a caller
// must parse every item, and if any fails, parse the document whole instead.
type List struct {
	Items []Source
	// Envelope is the document's root, with the last item alone under `items`.
	Envelope *yaml.Node
}

// CutList returns nil for a document without items, and for one that must be parsed whole.
func CutList(document Source) *List {
	text := document.Text
	if !bytes.Contains(text, []byte(itemsKey)) || !document.JSON && hasUnusualBreak(text) {
		return nil
	}
	c := cutter{document: document, line: document.Line}
	start := 0
	if hasPrefix(text, "---") {
		start = len("---")
	}
	if root := SkipSpace(text, start); hasPrefix(text[root:], "{") {
		c.noteStep(root)
		c.cutBracketedRoot(root + 1)
	} else {
		c.cutBlockRoot()
	}
	if len(c.items) == 0 {
		return nil
	}
	head := text[:c.items[0].Offset-document.Offset]
	document.Text = slices.Concat(head, text[c.items[len(c.items)-1].Offset-document.Offset:])
	envelope, err := document.parse()
	if err != nil || !document.startsItems(envelope, head, c.items[0]) {
		return nil
	}
	return &List{c.items, envelope}
}

// startsItems reports whether the parsed envelope confirms the first cut: the root's own `items` field
// holds one item, which starts right after head. It refuses an alias in any other field, since the
// anchor could be in an item that the envelope leaves out.
func (s Source) startsItems(root *yaml.Node, head []byte, first Source) bool {
	list := yamlnode.Get(root, itemsKey)
	aliasOutside := func(field *yaml.Node) bool { return field != list && yamlnode.HasAlias(field) }
	if len(yamlnode.Items(list)) != 1 || !slices.Contains(root.Content, list) || slices.ContainsFunc(root.Content, aliasOutside) {
		return false
	}
	if first.Within == BlockList {
		return list.Line == first.Line
	}
	before := head[bytes.LastIndexByte(head, '\n')+1:]
	column := 1 + utf8.RuneCount(before)
	if s.JSON {
		column = 1 + len(before)
	}
	return list.Content[0].Line == first.Line && list.Content[0].Column == column
}

type cutter struct {
	document Source
	items    []Source
	// passed is where the latest item starts, and line and margin are its Line and Margin.
	passed, line int
	margin       []byte
}

func (c *cutter) add(start, end int, within Nesting) {
	between := c.document.Text[c.passed:start]
	if lastBreak := bytes.LastIndexByte(between, '\n'); within == Brackets && lastBreak >= 0 {
		c.margin = indentation(between[lastBreak+1:], " \t")
	}
	c.passed, c.line = start, c.line+bytes.Count(between, []byte("\n"))
	item := c.document
	item.Text, item.Offset, item.Line, item.Within, item.Margin = item.Text[start:end], item.Offset+start, c.line, within, c.margin
	c.items = append(c.items, item)
}

// noteStep records for the items how much further than a bracket's line the next line is indented.
func (c *cutter) noteStep(bracket int) {
	text := c.document.Text
	lineOf := func(at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }
	outer, inner := lineOf(bracket), lineOf(SkipSpace(text, min(bracket+1, len(text))))
	if step, ok := bytes.CutPrefix(indentation(text[inner:], " \t"), indentation(text[outer:], " \t")); ok && len(step) > 0 {
		c.document.Step = string(step)
	}
}

func indentation(line []byte, blanks string) []byte {
	return line[:len(line)-len(bytes.TrimLeft(line, blanks))]
}

// afterItemsKey returns the offset after the colon if the text starts with `items:`, or else -1.
func afterItemsKey(text []byte) int {
	for _, key := range []string{itemsKey, `"` + itemsKey + `"`} {
		if !hasPrefix(text, key) {
			continue
		}
		if colon := SkipSpace(text, len(key)); hasPrefix(text[colon:], ":") {
			return colon + 1
		}
	}
	return -1
}

func (c *cutter) cutBlockRoot() {
	text := c.document.Text
	margin := indentation(text, " ")
	for at, line := range Lines(text) {
		if !bytes.HasPrefix(line, margin) {
			continue
		}
		colon := afterItemsKey(line[len(margin):])
		if colon < 0 {
			continue
		}
		switch value := SkipSpace(text, at+len(margin)+colon); {
		case hasPrefix(text[value:], "-"):
			first := bytes.LastIndexByte(text[:value], '\n') + 1
			c.margin = bytes.TrimPrefix(text[first:LineEnd(text, first)], margin)
			c.cutBlockList(first)
		case !bytes.Contains(text, []byte("\t")): // Inside a block, the parser refuses some tabs that an item alone may have.
			c.cutBrackets(value)
		}
		return
	}
}

// cutBlockList starts an item at each dash that is indented like the first one. The list ends
// at the first other line with content that is indented no further than the dashes.
func (c *cutter) cutBlockList(first int) {
	text := c.document.Text
	dash, start, end := len(indentation(text[first:], " ")), first, len(text)
	for at, line := range Lines(text[first:]) {
		indent := len(indentation(line[:min(len(line), dash+1)], " "))
		if at == 0 || indent > dash || SkipSpace(line, indent) == len(line) {
			continue
		}
		if indent < dash || !StartsItem(line[indent:]) {
			end = first + at
			break
		}
		c.add(start, first+at, BlockList)
		start = first + at
	}
	c.add(start, end, BlockList)
}

// StartsItem reports whether a line, without its indentation and break, starts with a list's dash.
func StartsItem(line []byte) bool { return hasPrefix(line, "- ") || string(line) == "-" }

func (c *cutter) cutBracketedRoot(at int) {
	for text := c.document.Text; 0 <= at && at < len(text); {
		if colon := afterItemsKey(text[at:]); colon >= 0 {
			c.cutBrackets(SkipSpace(text, at+colon))
			return
		}
		if text[at] != '{' && text[at] != '[' {
			at = tokenEnd(text, at)
			continue
		}
		at = bracketsEnd(text, at)
	}
}

// cutBrackets gives up on a list that holds anything but mappings.
func (c *cutter) cutBrackets(at int) {
	text := c.document.Text
	c.noteStep(at)
	for separator := "["; hasPrefix(text[at:], separator); separator = "," {
		start := SkipSpace(text, at+1)
		end := bracketsEnd(text, start)
		if end < 0 || text[start] != '{' {
			at = start
			break
		}
		c.add(start, end, Brackets)
		at = SkipSpace(text, end)
	}
	if !hasPrefix(text[at:], "]") {
		c.items = nil
	}
}
