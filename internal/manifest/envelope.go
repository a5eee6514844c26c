package manifest

import (
	"bytes"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/splice"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// These edit a List around its items, after Scan and after the items' own edits. They work on
// the text ahead of the first item joined to the text from the last item on, which is small.

func (d *Document) envelopeText() (head, tail []byte) {
	first, last := d.objects[0], d.objects[len(d.objects)-1]
	rest := d.file.text[last.source.Offset : d.source.Offset+len(d.source.Text)]
	return d.file.text[d.source.Offset:first.source.Offset], splice.Patched(rest, splice.Shifted(last.patches, -last.source.Offset))
}

// draft is a document's text as it stands, parsed.
type draft struct {
	yamltext.Source
	root *yaml.Node
}

func (d *Document) draft(text []byte) (draft, bool) {
	source := d.source
	source.Text = text
	root, err := source.Parse()
	return draft{source, root}, err == nil
}

func (d draft) edit(field string, items []yamlnode.Item) (patches []splice.Patch, verified bool) {
	edited, err := yamlnode.Apply(d.root, []yamlnode.ListEdit{{Path: yamlnode.Path{}.Key(field), Items: items}})
	if err != nil {
		return nil, false
	}
	return splice.Rewrite(d.Source, d.root, edited)
}

func (d draft) extend(field string, from, to int, build func(int) (*yaml.Node, error)) ([]splice.Patch, bool) {
	var items []yamlnode.Item
	for i := range yamlnode.Items(yamlnode.Get(d.root, field)) {
		items = append(items, yamlnode.Item{Keep: i})
	}
	for i := from; i < to; i++ {
		node, err := build(i)
		if err != nil {
			return nil, false
		}
		items = append(items, yamlnode.Item{Keep: yamlnode.New, Set: yamlnode.FieldsOf(node)})
	}
	return d.edit(field, items)
}

// DropItems leaves the List with `items: []`.
func (d *Document) DropItems() error {
	head, tail := d.envelopeText()
	whole := &Object{Document: d, source: &d.source}
	envelope, ok := d.draft(slices.Concat(head, tail))
	var patches []splice.Patch
	if ok {
		patches, ok = envelope.edit("items", nil)
	}
	if !ok {
		return whole.errUnverified(envelope.root)
	}
	whole.patches = []splice.Patch{{Start: d.source.Offset, End: d.source.Offset + len(d.source.Text), Text: splice.Patched(envelope.Text, patches)}}
	d.objects = []*Object{whole}
	return nil
}

// Append adds count mappings to the list in one of the root's fields, creating it if
// need be. Build returns each, and is called concurrently.
func (d *Document) Append(field string, count int, build func(i int) (*yaml.Node, error)) error {
	head, tail := d.envelopeText()
	first, last := d.objects[0], d.objects[len(d.objects)-1]
	text, ok := d.appended(slices.Concat(head, tail), field, count, build)
	switch {
	case ok && bytes.HasPrefix(text, head):
		last.patches = []splice.Patch{{Start: last.source.Offset, End: d.source.Offset + len(d.source.Text), Text: text[len(head):]}}
	case ok && bytes.HasSuffix(text, tail):
		first.patches = slices.Insert(first.patches, 0, splice.Patch{Start: d.source.Offset, End: first.source.Offset, Text: text[:len(text)-len(tail)]})
	default:
		return last.errUnverified(nil)
	}
	return nil
}

// appended writes one mapping, and then the others a batch at a time, so that few are in memory as
// nodes. Each batch is verified as an insertion right after that first mapping, so they can follow each other.
func (d *Document) appended(text []byte, field string, count int, build func(int) (*yaml.Node, error)) ([]byte, bool) {
	envelope, ok := d.draft(text)
	if !ok {
		return nil, false
	}
	patches, ok := envelope.extend(field, 0, 1, build)
	if !ok {
		return nil, false
	}
	envelope, _ = d.draft(splice.Patched(text, patches))
	// Each batch parses the envelope again, so a large one gets large batches.
	size := 200 + len(text)/100
	insertions := make([]splice.Patch, (count-1+size-1)/size)
	err := inParallel(len(insertions), func(i int) error {
		patches, verified := envelope.extend(field, 1+i*size, min(1+(i+1)*size, count), build)
		if !verified || len(patches) != 1 || patches[0].Start != patches[0].End {
			return errMiscut
		}
		insertions[i] = patches[0]
		return nil
	})
	if err != nil || slices.ContainsFunc(insertions, func(p splice.Patch) bool { return p.Start != insertions[0].Start }) {
		return nil, false
	}
	return splice.Patched(envelope.Text, insertions), true
}
