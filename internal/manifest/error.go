package manifest

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// Error is a fault in the input, with its place.
type Error struct {
	File string
	Line int
	// Object is the kind and name, as far as they can be told, or "".
	Object  string
	Message string
	cause   *yamlnode.SyntaxError
}

func (e *Error) Error() string {
	text := e.File + ":" + strconv.Itoa(e.Line) + ": "
	if e.Object != "" {
		text += e.Object + ": "
	}
	return terminal.Safe(text + e.Message)
}

func located(file, object string, err error) error {
	var syntax *yamlnode.SyntaxError
	if !errors.As(err, &syntax) {
		return err
	}
	return &Error{File: file, Line: syntax.Line, Object: object, Message: syntax.Message, cause: syntax}
}

type object struct{ kind, name string }

func (o object) String() string {
	const longest = 253
	if o.kind == "" || len(o.kind) > longest {
		return ""
	}
	if o.name == "" || len(o.name) > longest {
		return o.kind
	}
	return o.kind + " " + o.name
}

// guessObject reads the kind and name off text that does not parse.
func guessObject(text []byte) object {
	_, metadata, _ := bytes.Cut(text, []byte("metadata"))
	name := guessField(metadata, "name", true)
	if name == "" {
		name = guessField(metadata, "generateName", true)
	}
	return object{guessField(text, "kind", false), name}
}

// guessField finds a key in YAML or JSON and returns the word after it. It takes the
// first, or else the one on the least indented line.
func guessField(text []byte, key string, first bool) (value string) {
	least := len(text)
	for _, line := range yamlnode.Lines(text) {
		content := bytes.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		if word := wordAfter(content, key); word != "" && indent < least {
			if value, least = word, indent; first {
				break
			}
		}
	}
	return value
}

func wordAfter(line []byte, key string) string {
	for rest := line; len(rest) > 0 && line[0] != '#'; {
		before, after, found := bytes.Cut(rest, []byte(key))
		if !found {
			break
		}
		rest = after
		after, isKey := bytes.CutPrefix(bytes.TrimLeft(after, `"' `), []byte(":"))
		if isKey && (len(before) == 0 || strings.IndexByte(`"'{, `, before[len(before)-1]) >= 0) {
			word := bytes.TrimLeft(after, "\"' \t")
			if end := bytes.IndexAny(word, "\"' \t,[]{}#"); end >= 0 {
				word = word[:end]
			}
			return string(word)
		}
	}
	return ""
}
