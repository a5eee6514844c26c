package splice

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// gap is the text between two entries of a flow collection, or an entry and a bracket.
type gap struct {
	start, end int
	// tail is the rest of the line of the entry before, if the gap has a line break, and lead is what remains.
	tail, lead string
}

// cutComma takes the comma out of a part of a gap.
func cutComma(part string) (rest string, found bool) {
	at := yamltext.SkipSpace([]byte(part), 0)
	if at == len(part) {
		return part, false
	}
	return part[:at] + part[at+1:], true
}

// gapBefore returns the gap ahead of entry i, or ahead of the closing bracket if i is the number of entries.
func (s *splicer) gapBefore(collection *yaml.Node, i int) gap {
	g := gap{end: s.entryStart(collection, i)}
	if i > 0 {
		g.start = s.entryEnd(collection, i-1)
	} else {
		g.start = s.content(collection) + 1
	}
	g.lead = s.slice(g.start, g.end)
	if end := yamltext.LineEnd([]byte(g.lead), 0); end < len(g.lead) {
		g.tail, g.lead = g.lead[:end], g.lead[end:]
	}
	return g
}

func (s *splicer) spliceFlow(m matched, style layout) {
	from, count := m.prefix(), entryCount(m.old)
	s.keep(m, from, style)
	if m.inPlace() {
		return
	}
	j := s.joinerOf(m.old, style)
	var text strings.Builder
	// after is the index of the gap that followed the previous entry in the original.
	after := from
	for _, e := range m.entries[from:] {
		text.WriteString(j.join(after, e.origin))
		if e.origin == fresh {
			after = fresh
			text.WriteString(j.entryStyle.flowEntry(e.entry))
			continue
		}
		after = e.origin + 1
		moved := s.changed(s.entryStart(m.old, e.origin), s.entryEnd(m.old, e.origin), m.old, e.origin, e.value, style)
		if strings.HasPrefix(moved, "---") || strings.HasPrefix(moved, "...") {
			text.WriteByte(' ') // At the margin it could be a document marker.
		}
		text.WriteString(moved)
	}
	closing := j.join(after, count)
	if last := m.entries[len(m.entries)-1].value; !isCollection(last) && !style.mayFollowPlainText(closing) && closing[0] != ',' {
		closing, _ = cutComma(closing)
		closing = "," + closing
		if isBlank(last) {
			closing = " " + closing
		}
	}
	text.WriteString(closing)
	s.put(s.gapBefore(m.old, from).start, j.closing.end, text.String())
}

// joiner writes the gaps of one flow collection.
type joiner struct {
	*splicer
	old     *yaml.Node
	closing gap
	// first and between are the white space ahead of the first entry and of later ones, unless they bring comments.
	first, between string
	entryStyle     layout
}

func (s *splicer) joinerOf(old *yaml.Node, style layout) joiner {
	count := entryCount(old)
	j := joiner{splicer: s, old: old, closing: s.gapBefore(old, count), first: style.newline, between: style.space(), entryStyle: style}
	if j.first == "" {
		j.first = s.gapBefore(old, 0).lead
	}
	if count == 0 {
		j.first, j.between = style.newline+style.unit, style.newline+style.unit
		j.entryStyle.newline = ""
		return j
	}
	if last := s.entryStart(old, count-1); s.startsLine(last) {
		j.between = s.newlineBefore(last)
	}
	j.entryStyle.newline = ""
	if item := entryOf(old, count-1); j.between != style.space() && (item.key != nil || lastLeaf(item.value).Line > item.value.Line) {
		j.entryStyle.newline = j.between
	}
	return j
}

// join returns the text between two entries that are now neighbours. After is the index of the original gap
// behind the left one, and next that of the gap ahead of the right one or the closing bracket. Either may be fresh.
func (j joiner) join(after, next int) string {
	count := entryCount(j.old)
	if after == next && after != fresh {
		g := j.gapBefore(j.old, next)
		return j.slice(g.start, g.end)
	}
	tail, lead := "", j.leadOf(after, next)
	if after != fresh {
		tail = j.gapBefore(j.old, after).tail
	}
	if yamltext.BreakAt([]byte(lead), 0) == 0 {
		if strings.Contains(tail, "#") {
			lead = j.newlineBefore(j.gapBefore(j.old, after).end) + strings.TrimLeft(lead, " \t")
		} else {
			tail = ""
		}
	}
	_, trailingComma := cutComma(j.closing.tail)
	switch bare, hasComma := cutComma(tail); {
	case after == 0 || next == count && !trailingComma:
		tail = bare
		if strings.HasPrefix(tail, "#") {
			tail = " " + tail
		}
	case !hasComma:
		tail = "," + tail
	}
	if after > 0 {
		return j.fitAfter(after-1, tail+lead)
	}
	return tail + lead
}

// fitAfter keeps a gap from changing how the end of the entry before it is read.
func (j joiner) fitAfter(i int, text string) string {
	end, last := j.entryEnd(j.old, i), lastLeaf(entryOf(j.old, i).value)
	switch tight := strings.IndexByte(",]}", j.at(end)) >= 0; {
	case tight && (j.at(end-1) == ':' || j.at(end-1) == '-') && text != "" && text[0] != ',':
		rest, _ := cutComma(text)
		return "," + rest // A colon or a dash is plain text only while no blank follows it.
	case !tight && isBlank(last) && (text == "" || text[0] == ','):
		return " " + text // A comma or bracket would become part of a colon's key, or of a tag.
	}
	return text
}

func (j joiner) leadOf(after, next int) string {
	if next == entryCount(j.old) {
		return j.closing.lead
	}
	if next != fresh {
		if lead, _ := cutComma(j.gapBefore(j.old, next).lead); strings.Contains(lead, "#") {
			return lead
		}
	}
	if after == 0 {
		return j.first
	}
	return j.between
}

// newlineBefore returns a line break and the indentation of the line that holds an offset.
func (t *text) newlineBefore(at int) string {
	start := t.lineStart(at)
	if start == 0 && t.margin != "" {
		return t.breakAbove(at) + t.margin
	}
	return t.breakAbove(at) + t.slice(start, t.skipBlanks(start))
}
