package splice

import "sigs.k8s.io/kustomize/kyaml/yaml"

// fresh is the origin of an entry that is not in the text yet.
const fresh = -1

// matched is an edited collection's entries, each with its index in the original.
type matched struct {
	old     *yaml.Node
	entries []matchedEntry
}

type matchedEntry struct {
	entry
	origin int
	// rewritten is 1 more than the index of the original entry that this one replaces in full, or else 0.
	rewritten int
}

// match finds each edited entry in the original by its line and column, which an edited copy keeps.
func (s *splicer) match(old, edited *yaml.Node) matched {
	m := matched{old, make([]matchedEntry, entryCount(edited))}
	var byPlace map[[2]int]int
	for i := range m.entries {
		e := entryOf(edited, i)
		origin := fresh
		switch place := placeOf(e); {
		case i < entryCount(old) && place == placeOf(entryOf(old, i)):
			origin = i
		case place[0] > 0:
			if byPlace == nil {
				byPlace = placesOf(old)
			}
			if index, ok := byPlace[place]; ok {
				origin = index
			}
		}
		m.entries[i] = matchedEntry{entry: e, origin: origin}
		if origin != fresh && !s.canPatch(old, entryOf(old, origin), e) {
			m.entries[i].origin, m.entries[i].rewritten = fresh, origin+1
		}
	}
	return m
}

func placeOf(e entry) [2]int {
	if e.key != nil {
		return [2]int{e.key.Line, e.key.Column}
	}
	return [2]int{e.value.Line, e.value.Column}
}

func placesOf(collection *yaml.Node) map[[2]int]int {
	places := make(map[[2]int]int, entryCount(collection))
	for i := range entryCount(collection) {
		places[placeOf(entryOf(collection, i))] = i
	}
	return places
}

// canPatch is false for a field whose key changes, or that has no colon to put a value after.
func (s *splicer) canPatch(collection *yaml.Node, old, edited entry) bool {
	if old.key == nil || old == edited {
		return true
	}
	if !writtenAlike(old.key, edited.key) {
		return false
	}
	if !isBlank(old.value) {
		return true
	}
	_, hasColon := s.colonEnd(collection, old.key)
	return hasColon
}

// prefix counts the leading entries that stay where they are.
func (m matched) prefix() int {
	for i, e := range m.entries {
		if e.origin != i {
			return i
		}
	}
	return len(m.entries)
}

func (m matched) inPlace() bool {
	return len(m.entries) == entryCount(m.old) && m.prefix() == len(m.entries)
}

// keep patches the values of the first entries, which stay where they are.
func (s *splicer) keep(m matched, count int, style layout) {
	for _, e := range m.entries[:count] {
		s.change(m.old, e.origin, e.value, style)
	}
}
