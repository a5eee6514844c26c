package manifest

// patch replaces the bytes from start to end.
type patch struct {
	start, end int
	text       string
}

// patched returns text[start:end] with the patches made, which lie in it in order.
func patched(text []byte, start, end int, patches []patch) []byte {
	size := end - start
	for _, p := range patches {
		size += len(p.text) - (p.end - p.start)
	}
	result := make([]byte, 0, size)
	for _, p := range patches {
		result = append(append(result, text[start:p.start]...), p.text...)
		start = p.end
	}
	return append(result, text[start:end]...)
}

func inOrder(patches []patch, size int) bool {
	at := 0
	for _, p := range patches {
		if p.start < at || p.end < p.start {
			return false
		}
		at = p.end
	}
	return at <= size
}
