// Package manifest turns bytes into documents and back. It parses only the
// documents that are wanted, and writes an edit into the original bytes.
package manifest

import (
	"bufio"
	"bytes"
	"io"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// File is one input: a YAML stream, or JSON values one after another.
type File struct {
	Name string
	// Documents leaves out those that are empty or only comments.
	Documents []*Document
	text      []byte
}

// Load finds the documents in data, which must not change afterwards.
// UTF-16 becomes UTF-8. An error is an *Error.
func Load(name string, data []byte) (*File, error) {
	text, err := yamlnode.Decode(data)
	if err != nil {
		return nil, located(name, "", err)
	}
	file := &File{Name: name, text: text}
	sources, err := yamlnode.Split(text)
	if err != nil {
		return nil, located(name, "", err)
	}
	sources = withoutHelmReport(sources)
	documents := make([]Document, len(sources))
	file.Documents = make([]*Document, len(sources))
	for i, source := range sources {
		documents[i] = Document{file: file, source: source, index: i}
		file.Documents[i] = &documents[i]
	}
	return file, nil
}

// withoutHelmReport leaves out what helm install --dry-run and helm get all print
// around the manifests: the release and its values ahead, and after the last one,
// with no marker between, the chart's notes.
func withoutHelmReport(sources []yamlnode.Source) []yamlnode.Source {
	if len(sources) < 2 || !hasLine(sources[0].Text, "NAME: ") || !hasLine(sources[0].Text, "REVISION: ") || hasLine(sources[0].Text, "apiVersion: ") {
		return sources
	}
	sources = sources[1:]
	for i := range sources {
		for at, line := range yamlnode.Lines(sources[i].Text) {
			if string(line) != "NOTES:" {
				continue
			}
			if at == 0 {
				return sources[:i]
			}
			sources[i].Text = sources[i].Text[:at]
			return sources[:i+1]
		}
	}
	return sources
}

func hasLine(text []byte, prefix string) bool {
	return bytes.HasPrefix(text, []byte(prefix)) || bytes.Contains(text, []byte("\n"+prefix))
}

// Changed reports whether any document has been rewritten to other bytes.
func (f *File) Changed() bool {
	for _, document := range f.Documents {
		if len(document.patches) > 0 {
			return true
		}
	}
	return false
}

// Original returns the text as loaded, in UTF-8. The caller must not change it.
func (f *File) Original() []byte { return f.text }

// Bytes returns the text after the edits. The caller must not change it.
func (f *File) Bytes() []byte {
	if !f.Changed() {
		return f.text
	}
	return patched(f.text, 0, len(f.text), f.patches())
}

// WriteTo writes the text after the edits, in few large writes and without a full copy.
func (f *File) WriteTo(w io.Writer) (int64, error) {
	out := &countingWriter{to: w}
	buffered := bufio.NewWriterSize(out, min(len(f.text)+4096, 64<<10))
	at := 0
	for _, p := range f.patches() {
		// A bufio.Writer keeps its first error for Flush.
		_, _ = buffered.Write(f.text[at:p.start])
		_, _ = buffered.WriteString(p.text)
		at = p.end
	}
	_, _ = buffered.Write(f.text[at:])
	err := buffered.Flush()
	return out.written, err
}

func (f *File) patches() []patch {
	var all []patch
	for _, document := range f.Documents {
		for _, p := range document.patches {
			all = append(all, patch{document.source.Offset + p.start, document.source.Offset + p.end, p.text})
		}
	}
	return all
}

type countingWriter struct {
	to      io.Writer
	written int64
}

func (c *countingWriter) Write(data []byte) (int, error) {
	n, err := c.to.Write(data)
	c.written += int64(n)
	return n, err
}
