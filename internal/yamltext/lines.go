package yamltext

import (
	"bytes"
	"iter"
)

// BreakAt returns the length of the line break at an offset, or 0. As in YAML
// 1.1, a lone CR, NEL, LS and PS break a line too.
func BreakAt(text []byte, at int) int {
	if at >= len(text) {
		return 0
	}
	switch rest := text[at:]; rest[0] {
	case '\n':
		return 1
	case '\r':
		if hasPrefix(rest, "\r\n") {
			return 2
		}
		return 1
	case 0xC2:
		if hasPrefix(rest, "\u0085") {
			return 2
		}
	case 0xE2:
		if hasPrefix(rest, "\u2028") || hasPrefix(rest, "\u2029") {
			return 3
		}
	}
	return 0
}

// LineEnd returns the offset of the first line break from an offset on, or the text's length.
func LineEnd(text []byte, at int) int {
	for ; at < len(text); at++ {
		if c := text[at]; (c <= '\r' || c >= 0xC2) && BreakAt(text, at) > 0 {
			break
		}
	}
	return at
}

// SkipSpace returns the offset of the next token: past blanks, line breaks and comments.
func SkipSpace(text []byte, at int) int {
	for at < len(text) {
		switch size := BreakAt(text, at); {
		case size > 0:
			at += size
		case text[at] == ' ' || text[at] == '\t':
			at++
		case text[at] == '#':
			at = LineEnd(text, at)
		default:
			return at
		}
	}
	return at
}

// Lines yields the offset of each line, and the line without its break.
func Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		usual := !hasUnusualBreak(text)
		for start := 0; start < len(text); {
			end := len(text)
			if !usual {
				end = LineEnd(text, start)
			} else if length := bytes.IndexByte(text[start:], '\n'); length >= 0 {
				end = start + len(bytes.TrimSuffix(text[start:start+length], []byte("\r")))
			}
			if !yield(start, text[start:end]) {
				return
			}
			start = end + BreakAt(text, end)
		}
	}
}

// hasUnusualBreak reports whether the text has a line break other than LF and CRLF. If not, a fast search for LF finds every line.
func hasUnusualBreak(text []byte) bool {
	for _, first := range []byte{'\r', 0xC2, 0xE2} {
		for rest := text; ; rest = rest[1:] {
			at := bytes.IndexByte(rest, first)
			if at < 0 {
				break
			}
			rest = rest[at:]
			if BreakAt(rest, 0) > 0 && !hasPrefix(rest, "\r\n") {
				return true
			}
		}
	}
	return false
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
