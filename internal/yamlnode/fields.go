package yamlnode

import "sigs.k8s.io/kustomize/kyaml/yaml"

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
	f.mapping.Content[index], f.mapping.Content[index+1] = placeComment(f.mapping.Content[index], value), value
}

// placeComment moves the comment on a field's first line to where kyaml's encoder
// needs it: on the key of a block collection, else on the value. It may change
// value, and returns the key to use.
func placeComment(key, value *yaml.Node) *yaml.Node {
	block := len(value.Content) > 0 && value.Style&yaml.FlowStyle == 0
	if block && value.LineComment == "" || !block && key.LineComment == "" {
		return key
	}
	comment, moved := key.LineComment, *key
	if comment != "" && value.LineComment != "" {
		comment += " "
	}
	comment += value.LineComment
	moved.LineComment, value.LineComment = "", comment
	if block {
		moved.LineComment, value.LineComment = comment, ""
	}
	return &moved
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
