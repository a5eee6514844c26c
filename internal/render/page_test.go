package render

import (
	"slices"
	"strings"
	"testing"
)

func TestWrapCountsWideCharactersTwice(t *testing.T) {
	if got, want := wrap([]string{"ab", "規則", "規則規則規"}, 6), []string{"ab", "規則", "規則規", "則規"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheCommentOfAFixIsWrapped(t *testing.T) {
	rule, ten := "- add: ["+strings.Repeat("taint, ", 20)+"last]", strings.TrimSpace(strings.Repeat("tolerate ", 10))
	want := []string{rule, "  # " + ten, "  # " + ten}
	if got := fixLines(rule + "\n  # " + ten + " " + ten); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
