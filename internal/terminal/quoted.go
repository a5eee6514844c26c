package terminal

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// SafeQuoted is Safe for JSON, and for YAML that has such characters only inside
// double quotes. It leaves line breaks alone, and the text reads as the same data.
func SafeQuoted(text string) string {
	hidden := func(r rune) bool { return r != '\n' && unprintable(r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if !hidden(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}
