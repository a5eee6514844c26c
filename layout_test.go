package main

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestPackagesImportOnlyThoseBeforeThem(t *testing.T) {
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\S+)`").FindAllStringSubmatch(readText(t, "docs/architecture.md"), -1) {
		order = append(order, row[1])
	}
	lastWithoutIO := slices.Index(order, "internal/patches")
	for _, root := range []string{"internal", "functionconfig", "pkg"} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			imported, _ := build.ImportDir(path, 0)
			place := slices.Index(order, filepath.ToSlash(path))
			if place < 0 && len(imported.GoFiles) > 0 {
				t.Errorf("%s has no place in the order; add it to docs/architecture.md", path)
			}
			for _, name := range imported.Imports {
				own, isOwn := strings.CutPrefix(name, "github.com/tolerate-fn/tolerate/")
				if isOwn && slices.Index(order, own) >= place {
					t.Errorf("%s imports %s, which comes after it", path, own)
				}
				if place <= lastWithoutIO && slices.Contains([]string{"os", "os/exec", "net", "net/http"}, name) {
					t.Errorf("%s imports %s, but must do no I/O", path, name)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
