package splice

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// A block collection is cut into chunks, one for each entry. A chunk starts with
// the line break after the chunk before, so it holds the comments above its entry,
// and ends ahead of a line break, so it fits at the end of a file that lacks one.

// chunk is a piece of the new text. Entry is unset for comments alone.
type chunk struct {
	matchedEntry
	text string
}

func (s *splicer) spliceBlock(m matched, style layout) {
	if m.inPlace() {
		s.keep(m, len(m.entries), style)
		return
	}
	s.appendAheadOfOpenScalar(m)
	from, count := m.prefix(), entryCount(m.old)
	for from > 0 && mayEndInBlockScalar(m.old, m.entries[from-1]) {
		from-- // What comes after it may change, so guardBlockScalars must see it.
	}
	s.keep(m, from, style)
	start, end := s.chunkStart(m.old, from, style.indent), s.chunkEnd(m.old, count-1, style.indent)
	style.eol = s.breakNear(end)
	chunks := s.chunks(m, from, style)
	s.guardBlockScalars(chunks, m.old, end, style)
	text := joinChunks(chunks, s.at(end))
	if from == 0 && s.nextLine(start) == start {
		text = strings.TrimLeft(text, " \t\r\n\u0085\u2028\u2029")
	}
	s.put(start, end, text)
}

// joinChunks keeps a CR that ends one piece from fusing with an LF that starts the next, or that follows them all.
func joinChunks(chunks []chunk, following byte) string {
	var text strings.Builder
	for i, c := range chunks {
		next := following
		if i+1 < len(chunks) && chunks[i+1].text != "" {
			next = chunks[i+1].text[0]
		}
		text.WriteString(c.text)
		if strings.HasSuffix(c.text, "\r") && next == '\n' {
			text.WriteByte('\r')
		}
	}
	return text.String()
}

// appendAheadOfOpenScalar puts new fields ahead of the last one if that ends in a
// block scalar with no line break after it, since adding one would add to its value.
func (s *splicer) appendAheadOfOpenScalar(m matched) {
	last := entryCount(m.old) - 1
	if m.old.Kind != yaml.MappingNode || m.prefix() != last+1 || entryOf(m.old, last).key.Tag == yaml.MergeTag || !s.endsOpen(m.old, last) {
		return
	}
	moved := m.entries[last]
	copy(m.entries[last:], m.entries[last+1:])
	m.entries[len(m.entries)-1] = moved
}

// mayEndInBlockScalar reports whether a kept entry's text may end in a block scalar. It looks at the original
// value too, because appendAheadOfOpenScalar can leave that last in the text when it is not last in the tree.
func mayEndInBlockScalar(old *yaml.Node, e matchedEntry) bool {
	return e.origin != fresh && (e.endsInBlockScalar() || entryOf(old, e.origin).endsInBlockScalar())
}

// endsOpen reports whether an entry ends in a block scalar with no LF or CR after it.
func (s *splicer) endsOpen(collection *yaml.Node, i int) bool {
	if !entryOf(collection, i).endsInBlockScalar() {
		return false
	}
	next := s.at(s.entryEnd(collection, i))
	return next != '\n' && next != '\r'
}

// chunks returns the text of the entries from an index on. A removed entry takes
// the comments next to it along, but not those that a blank line sets apart.
func (s *splicer) chunks(m matched, from int, style layout) []chunk {
	kept, rewritten := make([]bool, entryCount(m.old)), make([]bool, entryCount(m.old))
	for _, e := range m.entries[from:] {
		if e.origin != fresh {
			kept[e.origin] = true
		} else if e.rewritten > 0 {
			rewritten[e.rewritten-1] = true
		}
	}
	var chunks []chunk
	passed := from
	leaveComments := func(until int) {
		for ; passed < until; passed++ {
			text := s.commentsApart(m.old, passed, style.indent)
			if rewritten[passed] {
				text = s.textAbove(m.old, passed, style.indent)
			}
			if !kept[passed] && text != "" {
				chunks = append(chunks, chunk{matchedEntry{origin: fresh}, text})
			}
		}
	}
	for _, e := range m.entries[from:] {
		leaveComments(max(e.origin, e.rewritten))
		chunks = append(chunks, chunk{e, s.chunkText(m.old, e, style)})
	}
	leaveComments(len(kept))
	return chunks
}

func (s *splicer) chunkText(old *yaml.Node, e matchedEntry, style layout) string {
	if e.origin == fresh {
		return style.blockEntry(e.entry)
	}
	start := s.chunkStart(old, e.origin, style.indent)
	text := s.changed(start, s.chunkEnd(old, e.origin, style.indent), old, e.origin, e.value, style)
	if s.nextLine(start) == start {
		return style.lineBreak() + text
	}
	return text
}

// chunkStart returns where an entry's chunk starts. If the first entry shares its line with
// a dash or opens the document, there is no line break to start at, so that is the entry itself.
func (s *splicer) chunkStart(collection *yaml.Node, i, indent int) int {
	if i > 0 {
		return s.chunkEnd(collection, i-1, indent)
	}
	start := s.content(collection)
	if !s.startsLine(start) {
		return start
	}
	return s.commentsAbove(start, 0)
}

// chunkEnd returns where an entry's chunk ends. It takes in the comment lines below that are indented
// further than the entry, and lines indented with tabs, which may be valid only after this entry.
func (s *splicer) chunkEnd(collection *yaml.Node, i, indent int) int {
	end := s.lineEnd(s.entryEnd(collection, i))
	for _, indentEnd := range s.tabbedLines(end) {
		end = s.lineEnd(indentEnd)
	}
	for {
		line := s.nextLine(end)
		first := s.skipBlanks(line)
		if s.at(first) != '#' || first-line <= indent {
			return end
		}
		end = s.lineEnd(first)
	}
}

// commentsAbove returns the end of the line above the comment lines that lie right above an offset.
func (s *splicer) commentsAbove(at, floor int) int {
	end := s.previousLineEnd(at)
	for end > floor && s.lineStart(end) > 0 && s.at(s.skipBlanks(s.lineStart(end))) == '#' {
		end = s.previousLineEnd(end)
	}
	return end
}

// commentsApart returns the comments above an entry that a blank line sets apart from it.
func (s *splicer) commentsApart(collection *yaml.Node, i, indent int) string {
	if i == 0 {
		return ""
	}
	start := s.chunkStart(collection, i, indent)
	if text := s.slice(start, max(start, s.commentsAbove(s.entryStart(collection, i), start))); strings.Contains(text, "#") {
		return text
	}
	return ""
}

// textAbove returns the comments and blank lines of an entry's chunk that lie above the entry.
func (s *splicer) textAbove(collection *yaml.Node, i, indent int) string {
	start, own := s.chunkStart(collection, i, indent), s.entryStart(collection, i)
	if s.lineStart(own) <= start {
		return ""
	}
	return s.slice(start, s.previousLineEnd(own))
}

// guardBlockScalars writes an entry anew, in quotes, if it ends in a block scalar
// that would take in the blank lines or comments that now follow it, or lose its last break.
func (s *splicer) guardBlockScalars(chunks []chunk, old *yaml.Node, end int, style layout) {
	following, next := s.bytes[end:], entryCount(old)
	for i, c := range slices.Backward(chunks) {
		if mayEndInBlockScalar(old, c.matchedEntry) && c.origin+1 != next &&
			(s.endsOpen(old, c.origin) || !endsBlockScalar(following, style.indent, strings.Contains(c.text, "+"))) {
			chunks[i].text, c.origin = style.blockEntry(c.entry), fresh
		}
		following, next = []byte(chunks[i].text), c.origin
	}
}

// endsBlockScalar reports whether text leaves the value of a block scalar ahead of it alone.
func endsBlockScalar(text []byte, indent int, mayKeepBlankLines bool) bool {
	if len(text) == 0 || text[0] != '\n' && text[0] != '\r' {
		return false
	}
	for at := yamltext.BreakAt(text, 0); at < len(text); at += yamltext.BreakAt(text, at) {
		line := string(text[at:yamltext.LineEnd(text, at)])
		if content := strings.TrimLeft(line, " "); line != "" || mayKeepBlankLines {
			return content != "" && content[0] != '\t' && len(line)-len(content) <= indent
		}
	}
	return true
}
