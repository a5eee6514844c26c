package manifest

import (
	"bytes"
	"io"
	"slices"
)

// CanJoin refuses a file that ends in a block scalar without a line break, if
// another follows: the break that must come between them would join its value.
func CanJoin(files []*File) error {
	for _, file := range files[:max(len(files)-1, 0)] {
		if len(file.Documents) == 0 || bytes.HasSuffix(file.text, []byte("\n")) {
			continue
		}
		last := file.Documents[len(file.Documents)-1]
		if last.source.Offset+len(last.source.Text) < len(file.text) {
			continue
		}
		if root, err := last.parse(); err == nil && !last.source.Holds(append(slices.Clip(last.source.Text), '\n'), root) {
			return &Error{
				File: file.Name, Line: bytes.Count(file.text, []byte("\n")) + 1, Object: guessName(last.source.Text),
				Message: "the file ends in a block of text without a line break, and joining it to the next file would add one to that text; " +
					"end the file with a line break (write |- if the text must have none), or use -i",
			}
		}
	}
	return nil
}

// Join writes the files as one stream. Between files it adds only what keeps
// their documents apart; JSON files alone stay JSON.
func Join(w io.Writer, files []*File) error {
	if len(files) == 1 {
		return files[0].Write(w)
	}
	allJSON := !slices.ContainsFunc(files, func(f *File) bool { return !f.isJSON() })
	started := false
	for i, file := range files {
		// Few readers take a byte order mark in the middle of a stream.
		text := bytes.TrimPrefix(file.Bytes(), []byte("\ufeff"))
		if len(text) == 0 {
			continue
		}
		var before, after []byte
		// kubectl reads a stream that starts with a brace as JSON throughout.
		if !allJSON && (started || file.isJSON()) {
			before = []byte(separator(text))
		}
		if i < len(files)-1 && !bytes.HasSuffix(text, []byte("\n")) {
			after = []byte("\n")
		}
		if _, err := w.Write(slices.Concat(before, text, after)); err != nil {
			return err
		}
		started = true
	}
	return nil
}

func (f *File) isJSON() bool {
	return !slices.ContainsFunc(f.Documents, func(d *Document) bool { return !d.source.JSON }) &&
		(len(f.Documents) > 0 || len(bytes.TrimSpace(f.text)) == 0)
}

// separator is what must come between an earlier document and the text.
func separator(text []byte) string {
	for line := range bytes.Lines(text) {
		switch words := bytes.Fields(line); {
		case len(words) == 0 || words[0][0] == '#':
		case line[0] == '%':
			return "...\n"
		case bytes.HasPrefix(text, []byte("---")) && string(words[0]) == "---":
			return ""
		default:
			return "---\n"
		}
	}
	return "---\n"
}
