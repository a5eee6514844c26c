package terminal

import "testing"

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		`café "x" \ 世界`:   `café "x" \ 世界`,
		"a\x1b[2J\r\nb":   `a\x1b[2J\r\nb`,
		"a\u202eb\u009bc": `a\u202eb\u009bc`,
		"a\xffb":          "a\ufffdb",
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
	if got := SafeLines("a\tb\nc"); got != "a\\tb\nc" {
		t.Errorf("SafeLines kept %q", got)
	}
}

func TestSuggest(t *testing.T) {
	choices := []string{"match", "exclude", "add"}
	for word, want := range map[string]string{
		"mach": `did you mean "match"?`, "EXCLUDES": `did you mean "exclude"?`, "selector": "use match, exclude or add",
	} {
		if got := Suggest(word, choices); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}
