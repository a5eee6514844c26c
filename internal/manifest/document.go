package manifest

import (
	"bytes"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// Document is one YAML document or JSON value. Different documents may be used at the same time.
type Document struct {
	file    *File
	source  yamlnode.Source
	index   int
	patches []patch
}

// FileName is the name that the document's file was loaded under.
func (d *Document) FileName() string { return d.file.Name }

// Line is the line in the file where the document's content starts.
func (d *Document) Line() int { return d.source.Line }

// Index is the document's position among the Documents of all files of the
// latest Scan, from 0. Before any Scan it is the position in its own file.
func (d *Document) Index() int { return d.index }

// Template is the path in the "# Source:" comment that Helm puts ahead of a document, or "".
func (d *Document) Template() string {
	for _, line := range yamlnode.Lines(d.source.Head) {
		if path, ok := bytes.CutPrefix(bytes.TrimLeft(line, "\uFEFF \t"), []byte("# Source: ")); ok {
			return string(bytes.TrimSpace(path))
		}
	}
	return ""
}

// Contains reports whether the document's original bytes hold the text.
func (d *Document) Contains(text string) bool { return bytes.Contains(d.source.Text, []byte(text)) }

// Parse returns the root of the document as it was loaded, with lines counted
// in the file. Each call parses afresh. An error is an *Error.
func (d *Document) Parse() (*yaml.Node, error) {
	root, err := d.source.Parse()
	if err != nil {
		return nil, located(d.file.Name, guessObject(d.source.Text).String(), err)
	}
	return root, nil
}

// Rewrite makes the document read as edited, changing only the bytes of what
// differs. Original comes from Parse, and edited from yamlnode.Apply on it, once
// or more. The new text is parsed and compared with edited; if they differ,
// nothing changes and the error is an *Error. A later call replaces an earlier one.
func (d *Document) Rewrite(original, edited *yaml.Node) error {
	if original == edited {
		d.patches = nil
		return nil
	}
	text := d.source.Text
	patches := splice(d.source, original, edited)
	if !inOrder(patches, len(text)) || !d.source.Holds(patched(text, 0, len(text), patches), edited) {
		object := object{yamlnode.Text(yamlnode.Get(original, "kind")), yamlnode.Text(yamlnode.Get(original, "metadata", "name"))}
		return &Error{File: d.file.Name, Line: d.Line(), Object: object.String(), Message: "the edit could not be written without changing other data, so nothing was changed; " +
			"this is a bug in tolerate: please report it with this document, and meanwhile write the document in plain block style"}
	}
	d.patches = patches
	return nil
}
