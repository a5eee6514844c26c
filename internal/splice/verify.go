package splice

import (
	"cmp"
	"slices"
	"sort"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// stub is the value of stubText, an empty block scalar. The parser accepts one only outside brackets.
var stub = &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Style: yaml.LiteralStyle}

const stubText = " |\n"

// verify reports whether the patched text parses to the value of edited.
//
// Most of an object is fields that no patch touches, and parsing them again would double the work. So
// their values are replaced by a stub, in both the text and the tree. If the parser finds the stub under
// the right key, it reaches that key as it did in the original: in a block mapping, at the same column.
// The bytes from there through the next key are the original ones, so it would read the same value too.
// Only an alias could carry a change into that value, so an object with any alias is parsed in full.
func (s *splicer) verify(source yamltext.Source, original, edited *yaml.Node) bool {
	if !inOrder(s.patches, len(s.bytes)) {
		return false
	}
	patches := slices.Clone(s.patches)
	if !yamlnode.HasAlias(original) && !yamlnode.HasAlias(edited) {
		edited = s.withStubs(original, edited, &patches)
		slices.SortStableFunc(patches, func(a, b Patch) int { return cmp.Compare(a.Start, b.Start) })
	}
	return source.Holds(Patched(s.bytes, patches), edited)
}

// withStubs returns a copy of edited with a stub for each untouched value, and adds the patches that do the same to the text.
func (s *splicer) withStubs(old, edited *yaml.Node, patches *[]Patch) *yaml.Node {
	if !isBlock(old) || old.Kind != edited.Kind {
		return edited
	}
	stubbed := *edited
	stubbed.Content = slices.Clone(edited.Content)
	for i := range min(entryCount(old), entryCount(edited)) {
		before, after, value := entryOf(old, i), entryOf(edited, i), i
		if after.key != nil {
			value = 2*i + 1
		}
		switch {
		case before == after && s.isUntouched(old, i):
			*patches = append(*patches, Patch{s.indicatorEnd(old, i), s.lineStart(s.start(entryOf(old, i+1).key)), []byte(stubText)})
			stubbed.Content[value] = stub
		case placeOf(before) == placeOf(after):
			stubbed.Content[value] = s.withStubs(before.value, after.value, patches)
		}
	}
	return &stubbed
}

// isUntouched reports whether a field and the next one each start a line, with no patch from the first key through the second.
func (s *splicer) isUntouched(collection *yaml.Node, i int) bool {
	if collection.Kind != yaml.MappingNode || i+1 == entryCount(collection) {
		return false
	}
	key, next := entryOf(collection, i).key, entryOf(collection, i+1).key
	if key.Tag == yaml.MergeTag || !s.opensEntry(collection, s.start(key)) || !s.opensEntry(collection, s.start(next)) {
		return false
	}
	from := s.lineStart(s.start(key))
	first := sort.Search(len(s.patches), func(p int) bool { return s.patches[p].End >= from })
	return first == len(s.patches) || s.patches[first].Start > s.end(next)
}

// opensEntry reports whether an offset is first on its line, at the column of a block mapping's entries. A key after "?" is not.
func (s *splicer) opensEntry(mapping *yaml.Node, at int) bool {
	first := s.content(mapping)
	return s.startsLine(at) && at-s.lineStart(at) == first-s.lineStart(first)
}
