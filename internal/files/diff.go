package files

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/terminal"
)

const contextLines = 3

// Diff returns a unified diff for `patch -p0` and `git apply -p0`, or "" if nothing differs.
func Diff(name string, before, after []byte) string {
	if bytes.Equal(before, after) {
		return ""
	}
	d := unified{before: splitLines(before), after: splitLines(after)}
	label := headerName(name)
	d.text.WriteString("--- " + label + "\n+++ " + label + "\n")
	for rest := changesBetween(d.before, d.after); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].from.x-rest[n-1].to.x <= 2*contextLines {
			n++
		}
		d.hunk(rest[:n])
		rest = rest[n:]
	}
	return d.text.String()
}

func splitLines(data []byte) []string {
	return slices.AppendSeq(make([]string, 0, bytes.Count(data, []byte("\n"))+1), strings.Lines(string(data)))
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

type unified struct {
	before, after []string
	text          strings.Builder
}

func (d *unified) hunk(changes []box) {
	from, to := changes[0].from, changes[len(changes)-1].to
	from, to = from.along(-min(contextLines, from.x)), to.along(min(contextLines, len(d.before)-to.x))
	d.text.WriteString("@@ -" + lineRange(from.x, to.x) + " +" + lineRange(from.y, to.y) + " @@\n")
	at := from.x
	for _, change := range changes {
		d.lines(' ', d.before[at:change.from.x])
		d.lines('-', d.before[change.from.x:change.to.x])
		d.lines('+', d.after[change.from.y:change.to.y])
		at = change.to.x
	}
	d.lines(' ', d.before[at:to.x])
}

func lineRange(from, to int) string {
	switch to - from {
	case 0:
		return strconv.Itoa(from) + ",0"
	case 1:
		return strconv.Itoa(to)
	}
	return strconv.Itoa(from+1) + "," + strconv.Itoa(to-from)
}

func (d *unified) lines(mark byte, lines []string) {
	for _, line := range lines {
		d.text.WriteByte(mark)
		d.text.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			d.text.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
