package yamltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

func TestParseAll(t *testing.T) {
	for name, text := range map[string]string{
		"YAML":     "%YAML 1.2\n---\n{k: é😀}\n---\n# c\n--- ~\n---\nk: b\n",
		"CRLF":     "\uFEFF# c\r\n\r\nk: é😀\r\n...\r\n\r\n\r\n\r\nk: b",
		"JSON":     "\n\n\t" + `{"k":"\u00e9\ud83d\ude00"}` + "\n\n\n\n\n" + `{"k"` + ":\"b\"}",
		"UTF-16BE": "\xFE\xFF\x00\n\x00\n\x00k\x00:\x00 \x00\xE9\xD8\x3D\xDE\x00\x00\n\x00-\x00-\x00-\x00\n\x00\n\x00\n\x00\n\x00k\x00:\x00 \x00b",
	} {
		roots, err := ParseAll([]byte(text))
		var got []string
		for _, root := range roots {
			got = append(got, fmt.Sprint(yamlnode.Get(root, "k").Line, yamlnode.Text(yamlnode.Get(root, "k"))))
		}
		if err != nil || !slices.Equal(got, []string{"3é😀", "8b"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestParseAllErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb:\n  c: 1\n d: 2\n": "line 5: invalid YAML: did not find expected key",
		"a: 1\n\x00":                     "line 2: this is binary data",
		"a: b: c":                        "line 1: invalid YAML: mapping values are not allowed",
	} {
		var syntax *SyntaxError
		if _, err := ParseAll([]byte(text)); !errors.As(err, &syntax) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
