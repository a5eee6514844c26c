// Package yamlnode reads and edits kyaml nodes by their value: it follows
// aliases and merge keys, which kyaml's own lookups do not.
package yamlnode

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Resolve returns the node that an alias or a document stands for, or the node itself.
func Resolve(node *yaml.Node) *yaml.Node {
	for node != nil {
		switch {
		case node.Kind == yaml.AliasNode:
			node = node.Alias
		case node.Kind == yaml.DocumentNode && len(node.Content) == 1:
			node = node.Content[0]
		default:
			return node
		}
	}
	return nil
}

// Pair is one field of a mapping. Its nodes are as written, so Value may be an alias.
type Pair struct{ Key, Value *yaml.Node }

// Name is the field's key as text.
func (p Pair) Name() string { return Text(p.Key) }

// Pairs lists the fields that a mapping has once its merge keys are applied.
// It is empty for anything but a mapping.
func Pairs(mapping *yaml.Node) []Pair {
	var pairs []Pair
	seen := map[string]bool{}
	backwards(mapping, nil, func(pair Pair) bool {
		if name := pair.Name(); !seen[name] {
			seen[name] = true
			pairs = append(pairs, pair)
		}
		return true
	})
	slices.Reverse(pairs)
	return pairs
}

// Find returns the field that counts for key.
func Find(mapping *yaml.Node, key string) (found Pair, ok bool) {
	backwards(mapping, nil, func(pair Pair) bool {
		if pair.Name() == key {
			found, ok = pair, true
		}
		return !ok
	})
	return found, ok
}

// Get returns the resolved value under the nested keys, or nil.
func Get(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		pair, ok := Find(node, key)
		if !ok {
			return nil
		}
		node = pair.Value
	}
	return Resolve(node)
}

// backwards visits fields from the one that counts most to the one that counts
// least. Helm's reader applies fields and merge keys in the order written, so
// the last counts; within one merge key's list, the first does. A mapping is
// entered once, which bounds the work however often it is merged.
func backwards(mapping *yaml.Node, entered map[*yaml.Node]bool, visit func(Pair) bool) bool {
	mapping = Resolve(mapping)
	if !IsMapping(mapping) {
		return true
	}
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		pair := Pair{mapping.Content[i], mapping.Content[i+1]}
		if !isMergeKey(pair.Key) {
			if !visit(pair) {
				return false
			}
			continue
		}
		if entered == nil {
			entered = map[*yaml.Node]bool{mapping: true}
		}
		sources := []*yaml.Node{pair.Value}
		if IsList(pair.Value) {
			sources = Items(pair.Value)
		}
		for _, source := range sources {
			source = Resolve(source)
			if !entered[source] {
				entered[source] = true
				if !backwards(source, entered, visit) {
					return false
				}
			}
		}
	}
	return true
}

func isMergeKey(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Value == "<<" && key.ShortTag() == yaml.MergeTag
}

// Items returns the items of a list as written, or nil for anything else.
func Items(list *yaml.Node) []*yaml.Node {
	if !IsList(list) {
		return nil
	}
	return Resolve(list).Content
}

// Text returns a scalar as it was written, and "" for a null or anything else.
func Text(node *yaml.Node) string {
	node = Resolve(node)
	if node == nil || node.Kind != yaml.ScalarNode || IsNull(node) {
		return ""
	}
	return node.Value
}

// IsNull reports whether the node is absent or null.
func IsNull(node *yaml.Node) bool {
	node = Resolve(node)
	return node == nil || node.Kind == yaml.ScalarNode && node.ShortTag() == yaml.NodeTagNull
}

// IsEmpty reports whether the node is absent, null, [] or {}, which charts use alike for nothing.
func IsEmpty(node *yaml.Node) bool {
	return IsNull(node) || !IsScalar(node) && len(Resolve(node).Content) == 0
}

// IsMapping reports whether the node is a mapping, or an alias of one.
func IsMapping(node *yaml.Node) bool { return is(node, yaml.MappingNode) }

// IsList reports whether the node is a sequence, or an alias of one.
func IsList(node *yaml.Node) bool { return is(node, yaml.SequenceNode) }

// IsScalar reports whether the node is a scalar other than null, or an alias of one.
func IsScalar(node *yaml.Node) bool { return is(node, yaml.ScalarNode) && !IsNull(node) }

func is(node *yaml.Node, kind yaml.Kind) bool {
	node = Resolve(node)
	return node != nil && node.Kind == kind
}

// Describe names a node's type for a message: "a list", "a mapping".
func Describe(node *yaml.Node) string {
	switch {
	case IsNull(node):
		return "empty"
	case IsList(node):
		return "a list"
	case IsMapping(node):
		return "a mapping"
	}
	switch Resolve(node).ShortTag() {
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		return "a number"
	case yaml.NodeTagBool:
		return "a boolean"
	}
	return "a string"
}

// At returns the resolved node at the path, or nil.
func At(node *yaml.Node, path Path) *yaml.Node {
	for _, step := range path {
		switch items := Items(node); {
		case !step.InList:
			node = Get(node, step.Key)
		case step.Index < len(items):
			node = items[step.Index]
		default:
			return nil
		}
	}
	return Resolve(node)
}

// TextMap returns a mapping's fields as Text reads them.
func TextMap(mapping *yaml.Node) map[string]string {
	pairs := Pairs(mapping)
	texts := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		texts[pair.Name()] = Text(pair.Value)
	}
	return texts
}

// HasAlias reports whether there is an alias anywhere in a node as it is written.
func HasAlias(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || slices.ContainsFunc(node.Content, HasAlias)
}
