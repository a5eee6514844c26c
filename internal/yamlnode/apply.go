package yamlnode

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Edit changes the collection at Path, from the document's root. With Set it is a mapping, and gets
// those fields; without, it is a list, and becomes Items. Missing and null mappings on the way are created.
type Edit struct {
	Path  Path
	Items []Item
	Set   []Field
}

// New is the Keep of an item that is not in the list yet.
const New = -1

// Item is one item of an edited list.
type Item struct {
	// Keep is the item's index in the current list, or New.
	Keep int
	// Set holds a new item's fields in order, or the fields to change on a surviving one.
	Set []Field
}

// Apply returns root with the edits made. Root is not changed: untouched nodes
// are shared with the result, and a changed node is a copy that keeps the Line
// and Column of the node whose place it takes. Other users of an edited anchor
// keep their value. Of two edits of one list or field, the later counts.
func Apply(root *yaml.Node, edits []Edit) (*yaml.Node, error) {
	if len(edits) == 0 {
		return root, nil
	}
	if root != nil && root.Kind == yaml.DocumentNode && len(root.Content) == 1 {
		content, err := Apply(root.Content[0], edits)
		if err != nil {
			return nil, err
		}
		document := *root
		document.Content = []*yaml.Node{content}
		return &document, nil
	}
	e := editor{sharing: sharing{root: root}}
	edited, err := e.edit(place{node: root}, planOf(edits))
	if err != nil || !e.disturbed {
		return edited, err
	}
	return e.mend(edited)
}

// plan is the edits as a tree, so that each node is copied once however many lie below it.
type plan struct {
	path  Path
	edit  *Edit
	set   []Field
	below []*plan
}

func planOf(edits []Edit) *plan {
	type branch struct {
		from *plan
		step Step
	}
	root, branches := &plan{}, map[branch]*plan{}
	for i := range edits {
		at := root
		for depth, step := range edits[i].Path {
			next := branches[branch{at, step}]
			if next == nil {
				next = &plan{path: edits[i].Path[:depth+1]}
				branches[branch{at, step}] = next
				at.below = append(at.below, next)
			}
			at = next
		}
		at.set = append(at.set, edits[i].Set...)
		if edits[i].Set == nil {
			at.edit = &edits[i]
		}
	}
	return root
}

func (p *plan) step() Step { return p.path[len(p.path)-1] }

// place is a node to edit, or nil where there is none yet.
type place struct {
	node *yaml.Node
	// borrowed means that the node is written elsewhere, and was reached through an alias or a merge key.
	borrowed bool
}

type editor struct{ sharing }

func (e *editor) edit(at place, p *plan) (*yaml.Node, error) {
	switch {
	case p.edit != nil && len(p.below)+len(p.set) > 0:
		return nil, fmt.Errorf("%s cannot be edited together with a list inside it", p.path)
	case p.edit != nil:
		return e.editList(at, p)
	case p.set == nil && p.below[0].step().InList:
		return e.editItems(at, p)
	}
	return e.editFields(at, p)
}

// open returns a copy of a collection that is free to change, and whether its content is borrowed.
func (e *editor) open(at place, empty *yaml.Node, path Path) (*yaml.Node, bool, error) {
	source := Resolve(at.node)
	if source == nil {
		return empty, false, nil
	}
	opened, borrowed := empty, at.borrowed || at.node.Kind == yaml.AliasNode
	if !IsEmpty(source) {
		if source.Kind != empty.Kind {
			return nil, false, fmt.Errorf("%s is %s, not %s", nameOf(path), Describe(source), Describe(empty))
		}
		opened.Tag, opened.Style, opened.Content = source.Tag, source.Style, slices.Clone(source.Content)
	} else if source.Kind == empty.Kind {
		// [] and {} are the only way to write nothing, not a choice of style.
		opened.Tag, opened.Style = source.Tag, source.Style&^yaml.FlowStyle
	}
	takePlace(opened, at.node)
	if borrowed {
		return opened, true, e.borrow(opened)
	}
	e.inheritAnchor(opened, source)
	return opened, false, nil
}

func nameOf(path Path) string {
	if len(path) == 0 {
		return "the document"
	}
	return path.String()
}

func takePlace(node, of *yaml.Node) {
	node.Line, node.Column = of.Line, of.Column
	node.HeadComment, node.LineComment, node.FootComment = of.HeadComment, of.LineComment, of.FootComment
}

func (e *editor) editItems(at place, p *plan) (*yaml.Node, error) {
	list, borrowed, err := e.open(at, List(), p.path)
	if err != nil {
		return nil, err
	}
	for _, next := range p.below {
		step := next.step()
		if !step.InList || step.Index < 0 || step.Index >= len(list.Content) {
			return nil, fmt.Errorf("%s does not exist", next.path)
		}
		item, err := e.edit(place{list.Content[step.Index], borrowed}, next)
		if err != nil {
			return nil, err
		}
		setChild(list, step.Index, item)
	}
	return list, nil
}

func (e *editor) editFields(at place, p *plan) (*yaml.Node, error) {
	mapping, borrowed, err := e.open(at, Mapping(), p.path)
	if err != nil {
		return nil, err
	}
	fields := fieldsOf(mapping, len(p.below))
	for _, next := range p.below {
		if next.step().InList {
			return nil, fmt.Errorf("%s does not exist", next.path)
		}
		current, index := fields.find(next.step().Key)
		value, err := e.edit(place{current, borrowed || index < 0}, next)
		if err != nil {
			return nil, err
		}
		fields.put(next.step().Key, index, value)
	}
	e.closeFields(fields)
	if p.set != nil {
		e.disturb(mapping.Content...)
	}
	return mapping, e.setFields(mapping, p.set)
}

func (e *editor) editList(at place, p *plan) (*yaml.Node, error) {
	list, borrowed, err := e.open(at, List(), p.path)
	if err != nil {
		return nil, err
	}
	current, kept := list.Content, make([]bool, len(list.Content))
	e.disturb(current...)
	list.Content = make([]*yaml.Node, len(p.edit.Items))
	for i, item := range p.edit.Items {
		if item.Keep == New {
			list.Content[i] = Mapping(item.Set...)
			continue
		}
		if item.Keep < 0 || item.Keep >= len(current) || kept[item.Keep] {
			return nil, fmt.Errorf("%s has no item %d left to keep", p.path, item.Keep)
		}
		kept[item.Keep] = true
		list.Content[i], err = e.editItem(place{current[item.Keep], borrowed}, item, p.path)
		if err != nil {
			return nil, err
		}
		if list.Content[i] != current[item.Keep] {
			setChild(list, i, list.Content[i])
		}
	}
	e.disturb(list.Content...)
	if len(list.Content) == 0 {
		list.Style |= yaml.FlowStyle
	}
	return list, nil
}

func (e *editor) editItem(at place, item Item, list Path) (*yaml.Node, error) {
	if !slices.ContainsFunc(item.Set, func(field Field) bool { return changes(at.node, field) }) {
		return at.node, nil
	}
	mapping, _, err := e.open(at, Mapping(), list.Index(item.Keep))
	if err != nil {
		return nil, err
	}
	return mapping, e.setFields(mapping, item.Set)
}

func (e *editor) setFields(mapping *yaml.Node, set []Field) error {
	for _, field := range set {
		switch {
		case !changes(mapping, field):
		case field.Value != nil:
			e.setField(mapping, field)
		default:
			if err := e.removeField(mapping, field.Key); err != nil {
				return err
			}
		}
	}
	if len(mapping.Content) == 0 {
		mapping.Style |= yaml.FlowStyle
	}
	return nil
}

func changes(mapping *yaml.Node, field Field) bool {
	return !Equal(Get(mapping, field.Key), field.Value)
}

func (e *editor) setField(mapping *yaml.Node, field Field) {
	fields, value := fieldsOf(mapping, 1), *field.Value
	current, index := fields.find(field.Key)
	if index >= 0 {
		takePlace(&value, current)
	}
	fields.put(field.Key, index, &value)
	e.closeFields(fields)
}

// removeField drops every field with the key. A merged field cannot be taken
// back, so then the merge keys give way to the other fields that they brought.
func (e *editor) removeField(mapping *yaml.Node, key string) error {
	dropPairs(mapping, func(_ int, pair Pair) bool { return pair.Name() == key })
	if _, merged := Find(mapping, key); !merged {
		return nil
	}
	pairs, own := Pairs(mapping), map[*yaml.Node]bool{}
	for _, node := range mapping.Content {
		own[node] = true
	}
	mapping.Content = nil
	for _, pair := range pairs {
		if pair.Name() == key {
			continue
		}
		for _, node := range []*yaml.Node{pair.Key, pair.Value} {
			if !own[node] {
				duplicate := *node
				duplicate.Anchor = ""
				node = &duplicate
				if err := e.borrow(node); err != nil {
					return err
				}
			}
			mapping.Content = append(mapping.Content, node)
		}
	}
	return nil
}
