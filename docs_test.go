package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tolerate-fn/tolerate/functionconfig"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

func eachPage(t *testing.T, check func(path, text string)) {
	t.Helper()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "dist"}, path):
			return filepath.SkipDir
		case !entry.IsDir() && filepath.Ext(path) == ".md":
			check(path, readText(t, path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^a-z0-9 _-]`)
	eachPage(t, func(path, text string) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(readText(t, target), -1), func(found []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no heading #%s", path, target, anchor)
			}
		}
	})
}

// A block after `<!-- from PATH -->` must be part of that tested file, and a
// block that is a whole rules file must be accepted.
func TestBlocksAreTrue(t *testing.T) {
	block, quoted := regexp.MustCompile("(?s)(?:<!-- from (\\S+) -->\n)?```\\w+\n(.*?)```"), 0
	eachPage(t, func(path, text string) {
		for _, match := range block.FindAllStringSubmatch(text, -1) {
			source, body := match[1], match[2]
			if source != "" {
				quoted++
				if !strings.Contains(readText(t, source), body) {
					t.Errorf("%s: the block from %s is no longer in that file", path, source)
				}
			}
			if strings.HasPrefix(body, "apiVersion: "+functionconfig.APIVersion) {
				if _, err := functionconfig.Parse(functionconfig.File(path, []byte(body))); err != nil {
					t.Error(err)
				}
			}
		}
	})
	if quoted == 0 {
		t.Error("no page quotes an example")
	}
}
