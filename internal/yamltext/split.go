package yamltext

import (
	"bytes"
	"encoding/json"
)

// maxDocuments bounds memory, since a document costs far more than its few bytes.
const maxDocuments = 2_000_000

// Nesting tells a document from an item.
type Nesting uint8

// A Source is a document of a stream, an item after a dash, or an item between brackets.
const (
	Stream Nesting = iota
	BlockList
	Brackets
)

// Source is the text of one document that has content, or of one item of a List.
type Source struct {
	// Text runs from the line where the content starts to the next document marker.
	// For JSON it is just the value.
	Text []byte
	// Offset and Line say where Text starts in the stream.
	Offset, Line int
	// Head is the comments between the last document marker and Text.
	Head []byte
	JSON bool
	// Indented is the length of an end of Text whose lines are all empty or start with a space, as nearly
	// all of a CRD's do. It holds only for the Text that Split gave.
	Indented int
	// Within tells a document from an item. The Text of an item of a block list starts with its indentation and dash.
	Within Nesting
	// Margin is the indentation of the line on which an item in brackets starts. For an item of a
	// block list, it is the list's first line without the indentation of its key.
	Margin []byte
	// Step is one level of indentation in the brackets around an item, or "" if they show none.
	Step string
	// tags is the document's %TAG directives, a line each.
	tags string
}

// Split finds the documents of a YAML stream, or of JSON values one after
// another, without parsing or copying them. Empty documents are left out.
// An error is a *SyntaxError.
func Split(text []byte) ([]Source, error) { return SplitAt(text, 0, 1) }

// SplitAt is Split for a part of a stream, which starts at that offset and line.
func SplitAt(text []byte, offset, line int) ([]Source, error) {
	s := splitter{text: text, offset: offset, line: line - 1, start: -1, directives: -1}
	for at, line := range Lines(text) {
		if at == 0 || text[at-1] <= '\r' { // Editors show no new line after NEL, LS and PS.
			s.line++
		}
		if s.start < 0 || s.directives >= 0 || len(line) > 0 && mayEndDocument(line[0]) {
			s.read(at, line)
		}
		if len(line) > 0 && line[0] != ' ' {
			s.unindentedEnd = at + len(line)
		}
		if len(s.sources) > maxDocuments {
			break
		}
	}
	s.finish(len(text))
	if len(s.sources) > maxDocuments {
		return nil, &SyntaxError{Line: s.sources[maxDocuments].Line, Message: "the file has more than 2 million documents, which is the limit; split it over several runs"}
	}
	return s.sources, nil
}

func mayEndDocument(first byte) bool {
	return first == '-' || first == '.' || first == '%' || first == byteOrderMark[0]
}

type splitter struct {
	text    []byte
	sources []Source
	// offset is where text starts in the stream.
	offset, line int
	// head, start and startLine describe the open document. Start is negative until it has content.
	head, start, startLine int
	// unindentedEnd is where the latest line ends that is not empty and starts with no space.
	unindentedEnd int
	// directives is where the latest run of %YAML and %TAG lines starts, or negative. If a marker comes next, they belong to its document.
	directives     int
	tags, nextTags []byte
}

func (s *splitter) read(lineStart int, line []byte) {
	at := lineStart
	for hasPrefix(line, byteOrderMark) { // Files that were joined keep theirs.
		at, line = at+len(byteOrderMark), line[len(byteOrderMark):]
	}
	switch {
	case isMarker(line):
		if s.directives >= 0 {
			lineStart = s.directives
		}
		s.finish(lineStart)
		s.head, s.directives, s.tags, s.nextTags = at+len("---"), -1, s.nextTags, nil
		if SkipSpace(line, len("---")) < len(line) {
			s.start, s.startLine = at, s.line
		}
	case isDirective(line):
		if s.directives < 0 {
			s.directives = lineStart
		}
		if hasPrefix(line, "%TAG") {
			s.nextTags = append(append(s.nextTags, line...), '\n')
		}
	case SkipSpace(line, 0) < len(line):
		s.directives, s.nextTags = -1, nil
		if s.start < 0 {
			s.start, s.startLine = at, s.line
		}
	}
}

// isMarker reports whether a line starts or ends a document. Like kubectl, it takes "---#" for a marker and a comment.
func isMarker(line []byte) bool {
	if !hasPrefix(line, "---") && !hasPrefix(line, "...") {
		return false
	}
	return len(line) == 3 || line[3] == ' ' || line[3] == '\t' || hasPrefix(line, "---#")
}

// isDirective reports whether a line is a %YAML or %TAG directive. One with a quote is not, since it could end a string.
func isDirective(line []byte) bool {
	if !hasPrefix(line, "%YAML") && !hasPrefix(line, "%TAG") {
		return false
	}
	directive, _, _ := bytes.Cut(line, []byte(" #"))
	return !bytes.ContainsAny(directive, `"'`)
}

func (s *splitter) finish(end int) {
	if s.start < 0 {
		return
	}
	source := Source{Text: s.text[s.start:end], Offset: s.offset + s.start, Line: s.startLine, Head: s.text[min(s.head, s.start):s.start], tags: string(s.tags)}
	source.Indented, s.start = max(0, end-max(s.start, s.unindentedEnd)), -1
	for len(source.Text) > 0 && len(s.sources) <= maxDocuments {
		value, rest, ok := cutJSON(source)
		if !ok {
			s.sources = append(s.sources, source)
			return
		}
		s.sources, source = append(s.sources, value), rest
	}
}

// cutJSON takes a JSON value off the front of a source, if nothing or another value follows it.
func cutJSON(source Source) (value, rest Source, ok bool) {
	text, start := source.Text, 0
	if hasPrefix(text, "--- ") {
		start = len("--- ")
	}
	start = SkipSpace(text, start)
	end := bracketsEnd(text, start)
	if end < 0 {
		return value, rest, false
	}
	next := SkipSpace(text, end)
	if hasPrefix(text[next:], byteOrderMark) {
		next = SkipSpace(text, next+len(byteOrderMark))
	}
	if next < len(text) && text[next] != '{' && text[next] != '[' || !json.Valid(text[start:end]) {
		return value, rest, false
	}
	value = Source{Text: text[start:end], Offset: source.Offset + start, Line: source.Line + lineAt(text, start) - 1, Head: source.Head, JSON: true}
	rest = Source{Text: text[next:], Offset: source.Offset + next, Line: source.Line + lineAt(text, next) - 1}
	return value, rest, true
}
