package yamlnode

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// fields changes the fields of a mapping that the editor has opened.
type fields struct {
	mapping *yaml.Node
	// written is the length of the mapping's content before any field was appended.
	written int
	// byName and indexOf are set when there are too many lookups to search for each.
	byName  map[string]Pair
	indexOf map[*yaml.Node]int
}

func fieldsOf(mapping *yaml.Node, lookups int) fields {
	const few = 8
	f := fields{mapping: mapping, written: len(mapping.Content)}
	if lookups > few {
		f.byName, f.indexOf = map[string]Pair{}, map[*yaml.Node]int{}
		for _, pair := range Pairs(mapping) {
			f.byName[pair.Name()] = pair
		}
		for i := 0; i < f.written; i += 2 {
			f.indexOf[mapping.Content[i]] = i
		}
	}
	return f
}

// find returns the value that counts for key, and the index of its key in the
// mapping's content. That is negative if the field is merged in or absent.
func (f fields) find(key string) (*yaml.Node, int) {
	if f.byName != nil {
		pair := f.byName[key]
		if index, own := f.indexOf[pair.Key]; own {
			return pair.Value, index
		}
		return pair.Value, -1
	}
	pair, _ := Find(f.mapping, key)
	for i := f.written - 2; i >= 0; i -= 2 {
		if f.mapping.Content[i] == pair.Key {
			return pair.Value, i
		}
	}
	return pair.Value, -1
}

// put sets the value at an index from find. A new field goes last, where it overrides any merge key.
func (f fields) put(key string, index int, value *yaml.Node) {
	if index < 0 {
		value.HeadComment, value.LineComment, value.FootComment = "", "", ""
		f.mapping.Content = append(f.mapping.Content, String(key), value)
		return
	}
	setChild(f.mapping, index+1, value)
}

// setChild puts a node that is free to change into a collection. It moves the
// node's comments to where kyaml's encoder writes them without breaking the text.
func setChild(parent *yaml.Node, index int, child *yaml.Node) {
	parent.Content[index] = child
	if len(child.Content) > 0 {
		child.Style |= parent.Style & yaml.FlowStyle
	}
	block := len(child.Content) > 0 && child.Style&yaml.FlowStyle == 0
	if block {
		child.HeadComment, child.FootComment = joinComments(child.HeadComment, "\n", child.FootComment), ""
	}
	switch {
	case parent.Kind == yaml.MappingNode && index%2 == 1:
		parent.Content[index-1] = placeComments(parent.Content[index-1], child, block)
	case block:
		child.HeadComment, child.LineComment = joinComments(child.HeadComment, "\n", child.LineComment), ""
	}
}

// placeComments shares a field's comments out between key and value, and returns the key or a changed copy of it.
func placeComments(key, value *yaml.Node, block bool) *yaml.Node {
	comment := joinComments(key.LineComment, " ", value.LineComment)
	if comment == "" && value.HeadComment == "" {
		return key
	}
	moved := *key
	moved.HeadComment = joinComments(key.HeadComment, "\n", value.HeadComment)
	moved.LineComment, value.HeadComment, value.LineComment = "", "", ""
	switch {
	case !block:
		value.LineComment = comment
	case value.Anchor == "" && value.Style&yaml.TaggedStyle == 0:
		moved.LineComment = comment
	default:
		moved.HeadComment = joinComments(moved.HeadComment, "\n", comment)
	}
	if key.Anchor != "" { // Aliases know an anchored key by its address.
		return key
	}
	return &moved
}

func joinComments(first, separator, second string) string {
	return strings.TrimSpace(first + separator + second)
}

// closeFields drops a field that a later merge key hid and an appended field now
// replaces, since strict readers refuse a key that is written twice.
func (e *editor) closeFields(f fields) {
	if f.written == len(f.mapping.Content) || !hasMergeKey(f.mapping) {
		return
	}
	appended := map[string]bool{}
	for i := f.written; i < len(f.mapping.Content); i += 2 {
		appended[f.mapping.Content[i].Value] = true
	}
	dropPairs(f.mapping, func(index int, pair Pair) bool {
		hidden := index < f.written && appended[pair.Name()]
		if hidden {
			e.disturb(pair.Key, pair.Value)
		}
		return hidden
	})
}

func hasMergeKey(mapping *yaml.Node) bool {
	for i := 0; i < len(mapping.Content); i += 2 {
		if isMergeKey(mapping.Content[i]) {
			return true
		}
	}
	return false
}

func dropPairs(mapping *yaml.Node, drop func(index int, pair Pair) bool) {
	kept := mapping.Content[:0]
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if pair := (Pair{mapping.Content[i], mapping.Content[i+1]}); !drop(i, pair) {
			kept = append(kept, pair.Key, pair.Value)
		}
	}
	mapping.Content = kept
}
