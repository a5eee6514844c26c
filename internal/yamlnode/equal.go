package yamlnode

import "sigs.k8s.io/kustomize/kyaml/yaml"

// Equal reports whether two nodes hold the same data, whatever their style and
// the order of their fields. It is strict where that is safe: scalars must be
// spelt alike, and hidden duplicates of a field may count. An anchored node is
// compared once, however many aliases it has.
func Equal(a, b *yaml.Node) bool {
	var c comparison
	return c.equal(a, b)
}

type comparison struct{ anchored map[[2]*yaml.Node]bool }

func (c *comparison) equal(a, b *yaml.Node) bool {
	a, b = Resolve(a), Resolve(b)
	switch {
	case a == nil || b == nil || a == b:
		return a == b
	case a.Kind != b.Kind:
		return false
	case a.Anchor != "" || b.Anchor != "":
		// Any difference ends the comparison, so a pair that was met before is equal.
		if c.anchored[[2]*yaml.Node{a, b}] {
			return true
		}
		if c.anchored == nil {
			c.anchored = map[[2]*yaml.Node]bool{}
		}
		c.anchored[[2]*yaml.Node{a, b}] = true
	}
	switch {
	case a.Kind == yaml.ScalarNode:
		return equalScalars(a, b)
	case a.Tag != b.Tag && a.ShortTag() != b.ShortTag():
		return false
	case a.Kind == yaml.MappingNode && !sameKeys(a, b):
		return c.equalFields(Pairs(a), Pairs(b))
	case len(a.Content) != len(b.Content):
		return false
	}
	for i := range a.Content {
		if !c.equal(a.Content[i], b.Content[i]) {
			return false
		}
	}
	return true
}

func equalScalars(a, b *yaml.Node) bool {
	if a.Value != b.Value {
		return IsNull(a) && IsNull(b)
	}
	return a.Tag == b.Tag && a.Style == b.Style || a.ShortTag() == b.ShortTag() && IsString(a) == IsString(b)
}

func sameKeys(a, b *yaml.Node) bool {
	if len(a.Content) != len(b.Content) {
		return false
	}
	for i := 0; i < len(a.Content); i += 2 {
		if Resolve(a.Content[i]).Value != Resolve(b.Content[i]).Value {
			return false
		}
	}
	return true
}

func (c *comparison) equalFields(a, b []Pair) bool {
	if len(a) != len(b) {
		return false
	}
	byName := make(map[string]Pair, len(b))
	for _, pair := range b {
		byName[pair.Name()] = pair
	}
	for _, pair := range a {
		if other := byName[pair.Name()]; !c.equal(pair.Key, other.Key) || !c.equal(pair.Value, other.Value) {
			return false
		}
	}
	return true
}
