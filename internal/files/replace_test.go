package files

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func with(path, text string) Replacement {
	return Replacement{path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

// wantTree compares everything below the working directory, so litter shows.
func wantTree(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if target, notLink := os.Readlink(path); notLink == nil {
			got = append(got, filepath.ToSlash(path+" -> "+target))
		} else if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			got = append(got, filepath.ToSlash(path)+"="+string(data))
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReplaceWritesThroughLinks(t *testing.T) {
	long := strings.Repeat("n", 250)
	inTree(t, "a", "link -> real/hop", "real/hop -> b", "real/b", long)
	must(t, Replace([]Replacement{with("a", ""), with("link", "new b"), with(long, "new")}))
	wantTree(t, "a=", "link -> real/hop", long+"=new", "real/b=new b", "real/hop -> b")
}

func TestAFailureWhileStagingChangesNothing(t *testing.T) {
	inTree(t, "a", "d/b")
	fullDisk := func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		must(t, err)
		return syscall.ENOSPC
	}
	for phrase, second := range map[string]Replacement{
		"make room":                    {"d/b", fullDisk},
		"d: only a regular file":       with("d", "new"),
		"<stdin>: only a regular file": with(Stdin, "new"),
		"gone: cannot replace":         with("gone", "new"),
	} {
		wantError(t, Replace([]Replacement{with("a", "new"), second}), phrase, "no file was changed")
		wantTree(t, "a=a", "d/b=d/b")
	}
}

func TestAnInterruptChangesNothing(t *testing.T) {
	inTree(t, "a", "b")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	last := func(io.Writer) error { interrupt(); return nil }
	wantError(t, replace(ctx, []Replacement{with("a", "new"), {"b", last}}), "interrupted")
	wantTree(t, "a=a", "b=b")
}

func TestAFailedRenameUndoesTheEarlierOnes(t *testing.T) {
	inTree(t, "a", "b", "c")
	// While c is staged, a directory takes b's place.
	last := func(io.Writer) error {
		must(t, os.Remove("b"))
		return os.MkdirAll("b/inside", 0o755)
	}
	err := Replace([]Replacement{with("a", "new"), with("b", "new"), {"c", last}})
	wantError(t, err, "b: cannot replace the file", "no file was changed")
	wantTree(t, "a=a", "c=c")
}

func TestAFailedUndoKeepsTheOldContent(t *testing.T) {
	inTree(t, "a/inside", "a.old")
	done := []swap{{name: "a", target: "a", backup: "a.old"}}
	err := undo(done, io.ErrShortWrite)
	done[0].tidy()
	wantError(t, err, "short write", "a: was replaced, and cannot be restored from a.old")
	wantTree(t, "a/inside=a/inside", "a.old=a.old")
}
