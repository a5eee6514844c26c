package yamlnode

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// Decode returns a file's text as UTF-8. UTF-8 is returned as it is, with any
// byte order mark; UTF-16 needs one, and loses it. Errors are *SyntaxError.
func Decode(data []byte) ([]byte, error) {
	var err error
	switch {
	case hasPrefix(data, "\xFF\xFE\x00\x00"), hasPrefix(data, "\x00\x00\xFE\xFF"):
		err = &SyntaxError{1, "the text is UTF-32; save it as UTF-8"}
	case hasPrefix(data, "\xFF\xFE"):
		data, err = fromUTF16(data[2:], binary.LittleEndian)
	case hasPrefix(data, "\xFE\xFF"):
		data, err = fromUTF16(data[2:], binary.BigEndian)
	}
	if err == nil {
		err = checkText(data)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	text := make([]byte, 0, len(data)/2)
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	if len(data) > 0 {
		return nil, &SyntaxError{lineAt(text, len(text)), "the UTF-16 text is damaged or cut short; save it again as UTF-8"}
	}
	return text, nil
}

func checkText(text []byte) error {
	if at := bytes.IndexByte(text, 0); at >= 0 {
		if at < 2 && len(text) >= 4 && text[at+2] == 0 && text[1-at] != 0 {
			return &SyntaxError{1, "this is binary data, or UTF-16 without a byte order mark; save it as UTF-8"}
		}
		return &SyntaxError{lineAt(text, at), "this is binary data, not YAML or JSON; if it is an archive or a packaged chart, unpack or render it first"}
	}
	if !utf8.Valid(text) {
		return &SyntaxError{lineAt(text, firstInvalid(text)), "this is binary data, or text that is not UTF-8; save it as UTF-8"}
	}
	start := bytes.TrimLeft(text, byteOrderMark+" \t\r\n")
	opening := bytes.ToLower(start[:min(len(start), 16)])
	for _, tag := range []string{"<!doctype", "<html", "<head", "<body", "<?xml", "<!--", "<a href", "<title"} {
		if hasPrefix(opening, tag) {
			return &SyntaxError{lineAt(text, len(text)-len(start)), "this is HTML or XML, not YAML or JSON; if it was downloaded, fetch the raw file instead of its web page"}
		}
	}
	return nil
}

func firstInvalid(text []byte) int {
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
