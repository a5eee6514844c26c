package render

import (
	"slices"
	"testing"
)

func TestWrapCountsWideCharactersTwice(t *testing.T) {
	if got, want := wrap([]string{"ab", "規則", "規則規則規"}, 6), []string{"ab", "規則", "規則規", "則規"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
