package yamlnode

import (
	"strconv"
	"strings"
)

// Step is one move down a document: into a list's item, or a mapping's field.
type Step struct {
	Key    string
	Index  int
	InList bool
}

// Path leads from a document's root to one node.
type Path []Step

// Key returns a new path that goes on into a mapping's field.
func (p Path) Key(key string) Path { return append(p[:len(p):len(p)], Step{Key: key}) }

// Index returns a new path that goes on into a list's item.
func (p Path) Index(index int) Path {
	return append(p[:len(p):len(p)], Step{Index: index, InList: true})
}

// String writes the path as users do: spec.groups[1].tolerations.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString(step.String())
	}
	return strings.TrimPrefix(text.String(), ".")
}

// String writes the step to follow another. A key that would be misread there is quoted: ["a.b"].
func (s Step) String() string {
	switch {
	case s.InList:
		return "[" + strconv.Itoa(s.Index) + "]"
	case s.Key == "" || strings.ContainsFunc(s.Key, needsQuotes):
		return "[" + strconv.Quote(s.Key) + "]"
	}
	return "." + s.Key
}

func needsQuotes(r rune) bool { return strings.ContainsRune(`.[]*" `, r) || !strconv.IsPrint(r) }
