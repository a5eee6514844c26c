package manifest

import (
	"bytes"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// header is what a document says it is.
type header struct{ apiVersion, kind string }

func (h header) isObject() bool { return h.apiVersion != "" && h.kind != "" }

// peek reads apiVersion and kind from the lines of a block mapping that start at
// the margin. If it is sure, a parser finds these values or none.
//
// Such a line may also lie inside a quoted string or a flow collection. But then
// the real key is either a second line like it, or written in a way that is not
// plain, and both leave the peek unsure.
func peek(source yamltext.Source) (found header, sure bool) {
	if source.JSON || !startsPlainKey(source.Text[0]) {
		return header{}, false
	}
	justRead := false
	for _, line := range yamltext.Lines(source.Text) {
		if len(line) == 0 || !justRead && line[0] == ' ' || yamltext.SkipSpace(line, 0) == len(line) {
			continue
		}
		if !startsPlainKey(line[0]) && (justRead || !yamltext.StartsItem(line)) {
			return header{}, false
		}
		field, rest := found.fieldOf(line)
		justRead = field != nil
		if field == nil {
			continue
		}
		value := simpleValue(rest)
		if *field != "" || value == "" {
			return header{}, false
		}
		*field = value
	}
	// One without the other may be a workload with a line out of place.
	return found, (found.apiVersion == "") == (found.kind == "")
}

// fieldOf returns the field that a line sets, if any, and what follows the colon.
func (h *header) fieldOf(line []byte) (*string, []byte) {
	field := &h.kind
	rest, ok := bytes.CutPrefix(line, []byte("kind"))
	if !ok {
		field = &h.apiVersion
		rest, ok = bytes.CutPrefix(line, []byte("apiVersion"))
	}
	if value, hasColon := bytes.CutPrefix(bytes.TrimLeft(rest, " \t"), []byte(":")); ok && hasColon {
		return field, value
	}
	return nil, nil
}

func startsPlainKey(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

// simpleValue returns the single word after a colon, quoted or not, or "" for anything else.
func simpleValue(rest []byte) string {
	word := bytes.TrimLeft(rest, " \t")
	if len(word) == len(rest) {
		return ""
	}
	if end := bytes.IndexAny(word, " \t"); end >= 0 {
		if yamltext.SkipSpace(word, end) < len(word) {
			return ""
		}
		word = word[:end]
	}
	if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '"' || word[0] == '\'') {
		word = word[1:last]
	}
	for _, c := range word {
		if !startsPlainKey(c) && c != '.' && c != '/' && c != '-' {
			return ""
		}
	}
	if bytes.EqualFold(word, []byte("null")) {
		return ""
	}
	return string(word)
}
