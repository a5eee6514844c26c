package files

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// Diff returns a unified diff for `patch -p0` and `git apply -p0`, or nothing if nothing differs.
func Diff(name string, before, after []byte) []byte {
	label := headerName(name)
	// The library's first line imitates a command line.
	_, unified, _ := bytes.Cut(diff.Diff(label, before, label, after), []byte("\n"))
	return unified
}

// headerName writes a path as git does: a tab ends one with spaces, and one with
// control characters is quoted as in C.
func headerName(name string) string {
	name = filepath.ToSlash(name)
	for strings.HasPrefix(name, "./") { // git apply refuses these.
		name = strings.TrimLeft(name[1:], "/")
	}
	if terminal.Safe(name) == name && !strings.ContainsAny(name, `"\`) && strings.TrimSpace(name) == name {
		if strings.Contains(name, " ") {
			return name + "\t"
		}
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}
