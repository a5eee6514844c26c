package splice

import (
	"iter"
	"slices"
)

// Patch replaces the bytes from Start to End.
type Patch struct {
	Start, End int
	Text       []byte
}

// Pieces yields the text with the patches made, which lie in it in order.
func Pieces(text []byte, patches []Patch) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		at := 0
		for _, p := range patches {
			if !yield(text[at:p.Start]) || !yield(p.Text) {
				return
			}
			at = p.End
		}
		yield(text[at:])
	}
}

// Patched returns a copy of the text with the patches made.
func Patched(text []byte, patches []Patch) []byte {
	return slices.Concat(slices.Collect(Pieces(text, patches))...)
}

// Shifted returns the patches for a text that has this many more bytes ahead of them.
func Shifted(patches []Patch, offset int) []Patch {
	shifted := make([]Patch, len(patches))
	for i, p := range patches {
		shifted[i] = Patch{p.Start + offset, p.End + offset, p.Text}
	}
	return shifted
}

func inOrder(patches []Patch, size int) bool {
	at := 0
	for _, p := range patches {
		if p.Start < at || p.End < p.Start {
			return false
		}
		at = p.End
	}
	return at <= size
}
