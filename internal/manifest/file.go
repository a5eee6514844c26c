// Package manifest turns files into objects and back. It parses only the
// documents that are wanted, and a List an item at a time.
package manifest

import (
	"bufio"
	"bytes"
	"io"
	"sync/atomic"

	"github.com/tolerate-fn/tolerate/internal/splice"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// File is one input: a YAML stream, or JSON values one after another.
type File struct {
	Name string
	// Documents leaves out those that are empty or only comments.
	Documents []*Document
	text      []byte
	// hasObject is set once a Kubernetes object has been seen in the file.
	hasObject atomic.Bool
}

// Load finds the documents in data, which must not change afterwards.
// UTF-16 becomes UTF-8. An error is an *Error.
func Load(name string, data []byte) (*File, error) {
	text, err := yamltext.Decode(data)
	if err != nil {
		return nil, located(name, "", err)
	}
	file := &File{Name: name, text: text}
	sources, err := yamltext.Split(text)
	if err != nil {
		return nil, located(name, "", err)
	}
	for _, source := range withoutHelmReport(sources) {
		file.Documents = append(file.Documents, &Document{file: file, source: source})
	}
	return file, nil
}

// withoutHelmReport leaves out what helm install --dry-run and helm get all print
// around the manifests: the release and its values ahead, and after the last one,
// with no marker between, the chart's notes.
func withoutHelmReport(sources []yamltext.Source) []yamltext.Source {
	if len(sources) < 2 || !hasLine(sources[0].Text, "NAME: ") || !hasLine(sources[0].Text, "REVISION: ") || hasLine(sources[0].Text, "apiVersion: ") {
		return sources
	}
	sources = sources[1:]
	for i := range sources {
		for at, line := range yamltext.Lines(sources[i].Text) {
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

// Changed reports whether any object has been rewritten to other bytes.
func (f *File) Changed() bool { return len(f.patches()) > 0 }

// Original returns the text as loaded, in UTF-8. The caller must not change it.
func (f *File) Original() []byte { return f.text }

// Bytes returns the text after the edits.
func (f *File) Bytes() []byte { return splice.Patched(f.text, f.patches()) }

// Write writes the text after the edits, in few large writes and without a full copy.
func (f *File) Write(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, min(len(f.text)+4096, 64<<10))
	for piece := range splice.Pieces(f.text, f.patches()) {
		_, _ = buffered.Write(piece) // A bufio.Writer keeps its first error for Flush.
	}
	return buffered.Flush()
}

func (f *File) patches() []splice.Patch {
	var all []splice.Patch
	for _, document := range f.Documents {
		for _, object := range document.objects {
			all = append(all, object.patches...)
		}
	}
	return all
}
