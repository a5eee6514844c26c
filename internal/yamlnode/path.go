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

// String writes the path as users do: spec.groups[1].tolerations. A key that
// would be misread there is quoted: spec.roles["a.b"].tolerations.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.InList:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Key == "" || strings.ContainsFunc(step.Key, needsQuotes):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

func needsQuotes(r rune) bool { return strings.ContainsRune(`.[]*" `, r) || !strconv.IsPrint(r) }
