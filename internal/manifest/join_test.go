package manifest

import (
	"strings"
	"testing"
)

func TestJoinAddsNoLineBreakToAValue(t *testing.T) {
	const secret, pod = "kind: Secret\ndata:\n  pw: |\n    abc", "kind: Pod"
	for _, test := range []struct{ first, second, want string }{
		{pod, secret, pod + "\n---\n" + secret},
		{secret + "\n", pod, secret + "\n---\n" + pod},
		{secret, pod, "refused"},
	} {
		var files []*File
		for _, text := range []string{test.first, test.second} {
			file, err := Load("in.yaml", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		var joined strings.Builder
		if CanJoin(files) != nil {
			joined.WriteString("refused")
		} else if err := Join(&joined, files); err != nil {
			t.Fatal(err)
		}
		if joined.String() != test.want {
			t.Errorf("%q and %q: got %q, want %q", test.first, test.second, &joined, test.want)
		}
	}
}
