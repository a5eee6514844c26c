package splice

import (
	"bytes"
	"iter"
	"sort"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// text is a document's bytes, addressed by offset and by the parser's positions.
type text struct {
	bytes     []byte
	json      bool
	firstLine int
	// margin is the indentation of the first line, where the text starts in the middle of it.
	margin string
	// lines holds the offset of each line.
	lines []int
	// byteColumns means that a column is a byte. Otherwise cursor is the last
	// position looked up, so that a long line is not counted from its start each time.
	byteColumns bool
	cursor      struct{ line, column, offset int }
}

func newText(source yamltext.Source) text {
	t := text{bytes: source.Text, json: source.JSON, firstLine: source.Line}
	if source.Within == yamltext.Brackets {
		t.margin = string(source.Margin)
	}
	t.byteColumns = t.json || utf8.RuneCount(t.bytes) == len(t.bytes)
	t.lines = make([]int, 0, bytes.Count(t.bytes, []byte("\n"))+1)
	for at := range yamltext.Lines(t.bytes) {
		if at == 0 || !t.json || t.bytes[at-1] == '\n' {
			t.lines = append(t.lines, at)
		}
	}
	return t
}

func (t *text) start(node *yaml.Node) int {
	line := node.Line - t.firstLine
	if line < 0 || line >= len(t.lines) {
		return len(t.bytes)
	}
	if t.byteColumns {
		return min(t.lines[line]+node.Column-1, len(t.bytes))
	}
	c := &t.cursor
	if c.line != node.Line || node.Column < c.column/2 {
		c.line, c.column, c.offset = node.Line, 1, t.lines[line]
	}
	for ; c.column < node.Column; c.column++ {
		_, size := utf8.DecodeRune(t.bytes[c.offset:])
		c.offset += size
	}
	for ; c.column > node.Column; c.column-- {
		_, size := utf8.DecodeLastRune(t.bytes[:c.offset])
		c.offset -= size
	}
	return c.offset
}

// at returns the byte at an offset, or 0 past the end.
func (t *text) at(offset int) byte {
	if offset >= len(t.bytes) {
		return 0
	}
	return t.bytes[offset]
}

func (t *text) slice(start, end int) string { return string(t.bytes[start:end]) }
func (t *text) skipSpace(at int) int        { return yamltext.SkipSpace(t.bytes, at) }
func (t *text) lineEnd(at int) int          { return yamltext.LineEnd(t.bytes, at) }

// nextLine steps over the line break at an offset.
func (t *text) nextLine(at int) int { return at + yamltext.BreakAt(t.bytes, at) }

func (t *text) lineIndex(at int) int { return sort.SearchInts(t.lines, at+1) - 1 }
func (t *text) lineStart(at int) int { return t.lines[t.lineIndex(at)] }

func (t *text) skipBlanks(at int) int {
	for t.at(at) == ' ' || t.at(at) == '\t' {
		at++
	}
	return at
}

// skipWhite steps over blanks and line breaks, but not comments.
func (t *text) skipWhite(at int) int {
	for at = t.skipBlanks(at); t.nextLine(at) > at; {
		at = t.skipBlanks(t.nextLine(at))
	}
	return at
}

func (t *text) blanksBefore(at int) int { return len(bytes.TrimRight(t.bytes[:at], " \t")) }

func (t *text) endsWord(at int) bool {
	return at >= len(t.bytes) || t.at(at) == ' ' || t.at(at) == '\t' || t.nextLine(at) > at
}

func (t *text) wordEnd(at int) int {
	for !t.endsWord(at) {
		at++
	}
	return at
}

// startsLine reports whether only blanks lie between a line break and the offset.
func (t *text) startsLine(at int) bool {
	start := t.lineStart(at)
	return start > 0 && t.blanksBefore(at) == start
}

// tabbedLines yields the indentation of the blank and comment lines after a line's end, where it has a tab.
func (t *text) tabbedLines(lineEnd int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for lineEnd < len(t.bytes) {
			start := t.nextLine(lineEnd)
			end := t.skipBlanks(start)
			if t.at(end) != '#' && !t.endsWord(end) || bytes.IndexByte(t.bytes[start:end], '\t') >= 0 && !yield(start, end) {
				return
			}
			lineEnd = t.lineEnd(end)
		}
	}
}

// previousLineEnd returns the end of the line above an offset.
func (t *text) previousLineEnd(at int) int { return t.lineEnd(t.lines[t.lineIndex(at)-1]) }

// breakAbove returns the break that ends the line above an offset, or LF where there is no usual one.
func (t *text) breakAbove(at int) string {
	switch before := t.bytes[:t.lineStart(at)]; {
	case bytes.HasSuffix(before, []byte("\r\n")):
		return "\r\n"
	case bytes.HasSuffix(before, []byte("\r")):
		return "\r"
	}
	return "\n"
}

// breakNear returns the break for new lines after the line that ends at an offset.
func (t *text) breakNear(lineEnd int) string {
	if c := t.at(lineEnd); c == '\r' || c == '\n' {
		return t.slice(lineEnd, t.nextLine(lineEnd))
	}
	return t.breakAbove(lineEnd)
}
