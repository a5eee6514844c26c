package manifest

import (
	"bytes"
	"io"
	"slices"
)

// Join writes the files as one stream. Between files it adds only what keeps
// their documents apart; JSON files alone stay JSON.
func Join(w io.Writer, files []*File) error {
	if len(files) == 1 {
		_, err := files[0].WriteTo(w)
		return err
	}
	allJSON := !slices.ContainsFunc(files, func(f *File) bool { return !f.isJSON() })
	started := false
	for _, file := range files {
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
		if !bytes.HasSuffix(text, []byte("\n")) {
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
