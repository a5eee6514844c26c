package toleration

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestStepsAddUpToAdd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := anyList().Draw(t, "list")
		entries := slices.DeleteFunc(slices.Concat(anyList().Draw(t, "entries"), anyList().Draw(t, "more")), Entry.NeedsGate)
		want := Add(list, entries)
		for _, step := range Steps(entries) {
			list = Add(list, []Entry{step})
		}
		if !SameList(list, want) {
			t.Fatalf("got %s, want %s", FormatList(Plain(list)), FormatList(Plain(want)))
		}
	})
}
