package manifest

import (
	"bytes"
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/splice"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// Addition is mappings to add to the list in one of the root's fields, which is created if need be.
type Addition struct {
	Field string
	Count int
	// Build returns one of the mappings. It is called concurrently.
	Build func(i int) (*yaml.Node, error)
}

// EditEnvelope makes an addition to a List, and with dropItems leaves it with `items: []`. Call it
// once, after Scan and the items' own edits. To keep the work small, it edits the List without
// all but its last item: head is the text ahead of the first item, and tail that from the last on.
func (d *Document) EditEnvelope(addition Addition, dropItems bool) error {
	first, last := d.objects[0], d.objects[len(d.objects)-1]
	start, end := d.source.Offset, d.source.Offset+len(d.source.Text)
	head := d.file.text[start:first.source.Offset]
	tail := splice.Patched(d.file.text[last.source.Offset:end], splice.Shifted(last.patches, -last.source.Offset))
	envelope, whole := d.source, &Object{Document: d, source: &d.source}
	envelope.Text = slices.Concat(head, tail)
	text, err := addition.writeInto(envelope, dropItems)
	switch {
	case err == nil && dropItems:
		whole.patches, d.objects = []splice.Patch{{Start: start, End: end, Text: text}}, []*Object{whole}
	case err == nil && bytes.HasPrefix(text, head):
		last.patches = []splice.Patch{{Start: last.source.Offset, End: end, Text: text[len(head):]}}
	case err == nil && bytes.HasSuffix(text, tail):
		first.patches = slices.Insert(first.patches, 0, splice.Patch{Start: start, End: first.source.Offset, Text: text[:len(text)-len(tail)]})
	default:
		root, _ := d.Envelope() // It only names the List in the message.
		return whole.errUnverified(root)
	}
	return nil
}

var errNotSpliced = errors.New("the edit was not verified")

// writeInto returns the envelope's new text. It writes a batch of mappings at a time, so that few are in memory
// as nodes. Each later batch is verified as a pure insertion at the end of the first, so they can follow each other there.
func (a Addition) writeInto(envelope yamltext.Source, dropItems bool) ([]byte, error) {
	// Each later batch parses the envelope and the first batch again. So a large
	// envelope gets large batches, and a first batch that is not the only one is kept small.
	size, first := 200+len(envelope.Text)/100, a.Count
	if a.Count > size {
		first = 1
	}
	patches, err := a.batch(envelope, 0, first, dropItems)
	if err != nil {
		return nil, err
	}
	envelope.Text = splice.Patched(envelope.Text, patches)
	var starts []int
	for from := first; from < a.Count; from += size {
		starts = append(starts, from)
	}
	batches, err := Each(starts, func(from int) ([]splice.Patch, error) { return a.batch(envelope, from, from+size, false) })
	if err != nil {
		return nil, err
	}
	insertions := slices.Concat(batches...)
	if slices.ContainsFunc(insertions, func(p splice.Patch) bool { return p.Start != insertions[0].Start || p.End != p.Start }) {
		return nil, errNotSpliced
	}
	return splice.Patched(envelope.Text, insertions), nil
}

// batch returns the verified patches that add one range of the mappings.
func (a Addition) batch(envelope yamltext.Source, from, to int, dropItems bool) ([]splice.Patch, error) {
	root, err := envelope.Parse()
	if err != nil {
		return nil, err
	}
	var items []yamlnode.Item
	for i := range yamlnode.Items(yamlnode.Get(root, a.Field)) {
		items = append(items, yamlnode.Item{Keep: i})
	}
	for i := from; i < min(to, a.Count); i++ {
		node, err := a.Build(i)
		if err != nil {
			return nil, err
		}
		items = append(items, yamlnode.Item{Keep: yamlnode.New, Set: yamlnode.FieldsOf(node)})
	}
	var edits []yamlnode.Edit
	if dropItems {
		edits = append(edits, yamlnode.Edit{Path: yamlnode.Path{}.Key("items")})
	}
	if a.Count > 0 {
		edits = append(edits, yamlnode.Edit{Path: yamlnode.Path{}.Key(a.Field), Items: items})
	}
	edited, err := yamlnode.Apply(root, edits)
	if err != nil {
		return nil, err
	}
	patches, verified := splice.Rewrite(envelope, root, edited)
	if !verified {
		return nil, errNotSpliced
	}
	return patches, nil
}
