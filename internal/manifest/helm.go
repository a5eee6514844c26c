package manifest

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// reportStart matches the first lines of what helm install --dry-run and helm get all print of a release.
var reportStart = sync.OnceValue(func() *regexp.Regexp {
	const line = `[^\r\n]*(?:\r\n?|\n)`
	return regexp.MustCompile(`^\x{FEFF}?(?:(?:Release "|Pulled: |Digest: )` + line + `){0,4}NAME: ` + line + `(?:[A-Z][A-Z_ ]*: ` + line + `){0,6}REVISION: \d`)
})

// part is a run of lines that hold either manifests or Helm's own text.
type part struct {
	text         []byte
	offset, line int
	section      section
}

type section uint8

const (
	// plainSection is manifests outside any report, and releaseSection those inside one.
	plainSection section = iota
	releaseSection
	// headerSection is the release's name, state and values.
	headerSection
	notesSection
)

func (p part) isHelms() bool { return p.section == headerSection || p.section == notesSection }

// cutHelmReports tells manifests from the reports around them. Helm puts no document marker after a manifest.
func cutHelmReports(text []byte) []part {
	parts := []part{{text: text, line: 1}}
	if !bytes.Contains(text, []byte("REVISION: ")) {
		return parts
	}
	number := 0
	for at, line := range yamltext.Lines(text) {
		number++
		last := &parts[len(parts)-1]
		// A heading is Helm's text, even if manifests come before and after it.
		if last.section == releaseSection && string(line) == "MANIFEST:" {
			last = startPart(&parts, text, part{offset: at, line: number, section: headerSection})
		}
		switch next := last.section.next(line, text[at:]); {
		case last.section == headerSection && (string(line) == "HOOKS:" || string(line) == "MANIFEST:"):
			end := at + len(line)
			startPart(&parts, text, part{offset: end + yamltext.BreakAt(text, end), line: number + 1, section: releaseSection})
		case next != last.section:
			startPart(&parts, text, part{offset: at, line: number, section: next})
		}
	}
	return parts
}

func startPart(parts *[]part, text []byte, next part) *part {
	last := &(*parts)[len(*parts)-1]
	last.text, next.text = text[last.offset:next.offset], text[next.offset:]
	*parts = append(*parts, next)
	return &(*parts)[len(*parts)-1]
}

// next returns the section of a line, given that of the line before. Rest starts with the line.
func (s section) next(line, rest []byte) section {
	switch {
	case len(line) > 0 && line[0] != ' ' && reportStart().Match(rest[:min(len(rest), 2048)]):
		return headerSection
	case s != plainSection && string(line) == "NOTES:":
		return notesSection
	case string(line) != "---":
		return s
	// Notes are free text, and may hold a line of dashes.
	case s == headerSection, s == notesSection && bytes.HasPrefix(bytes.TrimLeft(rest, "-\r\n"), []byte("# Source: ")):
		return releaseSection
	}
	return s
}
