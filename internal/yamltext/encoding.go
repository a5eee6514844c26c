// Package yamltext turns bytes into text, finds the documents in it and the items
// of a List, and parses each of those by itself.
package yamltext

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// Decode returns a file's text as UTF-8. UTF-8 is returned as it is, with any
// byte order mark; UTF-16 needs one, and loses it. Errors are *SyntaxError.
func Decode(data []byte) ([]byte, error) {
	// No YAML or JSON holds a NUL, so one can mark whatever is not text.
	notText := []byte{0}
	if !utf8.Valid(data) {
		decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil {
			return nil, &SyntaxError{Line: 1, Message: err.Error()}
		}
		data = bytes.ToValidUTF8(decoded, notText)
	}
	if at := bytes.Index(data, notText); at >= 0 {
		const message = "this is binary data, or text that is not UTF-8; save it as UTF-8, or if it is an archive or a packaged chart, unpack or render it first"
		return nil, &SyntaxError{Line: lineAt(data, at), Message: message}
	}
	return data, nil
}
