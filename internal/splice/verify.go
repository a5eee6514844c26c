package splice

import (
	"cmp"
	"slices"
	"sort"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// verify reports whether the patched text parses to the value of edited.
//
// It spares the parser the fields of block mappings that it has read already: those with no patch from their
// key to the next key, and the same nodes in both trees. Both keys open a line at one column, so the parser
// reaches the second in the same state whether or not the field is there. If it reads that key into the right
// mapping without the field, it reads the field as it did before. Only an alias could carry a change into it.
func (s *splicer) verify(source yamltext.Source, original, edited *yaml.Node) bool {
	if !inOrder(s.patches, len(s.bytes)) {
		return false
	}
	patches := slices.Clone(s.patches)
	if !yamlnode.HasAlias(original) && !yamlnode.HasAlias(edited) {
		edited = s.withoutUntouched(original, edited, &patches)
		slices.SortStableFunc(patches, func(a, b Patch) int { return cmp.Compare(a.Start, b.Start) })
	}
	return source.Holds(Patched(s.bytes, patches), edited)
}

// withoutUntouched returns a copy of edited without such fields, and adds a patch that cuts each out of the text.
func (s *splicer) withoutUntouched(old, edited *yaml.Node, cuts *[]Patch) *yaml.Node {
	if !isBlock(old) || old.Kind != edited.Kind {
		return edited
	}
	rest := *edited
	rest.Content = make([]*yaml.Node, 0, len(edited.Content))
	for i := range entryCount(edited) {
		e := entryOf(edited, i)
		if i < entryCount(old) && placeOf(e) == placeOf(entryOf(old, i)) {
			if cut, ok := s.untouched(old, edited, i); ok {
				*cuts = append(*cuts, cut)
				continue
			}
			e.value = s.withoutUntouched(entryOf(old, i).value, e.value, cuts)
		}
		if e.key != nil {
			rest.Content = append(rest.Content, e.key)
		}
		rest.Content = append(rest.Content, e.value)
	}
	return &rest
}

func (s *splicer) untouched(old, edited *yaml.Node, i int) (cut Patch, ok bool) {
	if old.Kind != yaml.MappingNode || i+1 >= min(entryCount(old), entryCount(edited)) {
		return cut, false
	}
	field, next := entryOf(old, i), entryOf(old, i+1).key
	from, to := s.start(field.key), s.start(next)
	if field != entryOf(edited, i) || next != entryOf(edited, i+1).key || field.key.Tag == yaml.MergeTag ||
		!s.opensEntry(old, from) || !s.opensEntry(old, to) {
		return cut, false
	}
	cut = Patch{Start: s.lineStart(from), End: s.lineStart(to)}
	first := sort.Search(len(s.patches), func(p int) bool { return s.patches[p].End >= cut.Start })
	return cut, first == len(s.patches) || s.patches[first].Start > s.end(next)
}

// opensEntry reports whether an offset is first on its line, at the column of a block mapping's entries. A key after "?" is not.
func (s *splicer) opensEntry(mapping *yaml.Node, at int) bool {
	first := s.content(mapping)
	return s.startsLine(at) && at-s.lineStart(at) == first-s.lineStart(first)
}
