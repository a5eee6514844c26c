package yamltext

import "strings"

// bracketsEnd returns the end of the bracketed value at an offset, or -1. It is
// exact for JSON. Plain YAML text with a quote after a blank can mislead it.
func bracketsEnd(text []byte, at int) int {
	if at == len(text) || text[at] != '{' && text[at] != '[' {
		return -1
	}
	for depth := 0; at < len(text); at++ {
		switch text[at] {
		case '"', '\'', '#':
			at = tokenEnd(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
	return -1
}

// tokenEnd steps over the string or comment that starts at an offset inside brackets, or else over one byte.
func tokenEnd(text []byte, at int) int {
	switch startsToken := strings.IndexByte(" \t\r\n[{,:", text[at-1]) >= 0; {
	case startsToken && (text[at] == '"' || text[at] == '\''):
		return QuotedEnd(text, at)
	case startsToken && text[at] == '#':
		return LineEnd(text, at)
	}
	return at + 1
}

// QuotedEnd returns the end of the single- or double-quoted string at an offset.
func QuotedEnd(text []byte, at int) int {
	quote := text[at]
	for at++; at < len(text); at++ {
		switch {
		case quote == '"' && text[at] == '\\', quote == '\'' && hasPrefix(text[at:], "''"):
			at++
		case text[at] == quote:
			return at + 1
		}
	}
	return len(text)
}
