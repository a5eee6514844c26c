// Package files reads manifests and rules within their size limits, replaces
// files all or nothing, and writes unified diffs.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// Stdin is the Name of standard input.
const Stdin = "<stdin>"

const (
	manifestLimit = 256 << 20
	rulesLimit    = 4 << 20
)

// Input is the content of one file, or of standard input.
type Input struct {
	// Name is Stdin, or the path by which the file was first reached.
	Name string
	Data []byte
}

// ReadManifests reads files, pipes and directories, in order. No paths, or "-",
// means standard input. A file that is reached twice is read once.
func ReadManifests(paths []string, stdin io.Reader) ([]Input, error) {
	return readManifests(paths, stdin, manifestLimit)
}

func readManifests(paths []string, stdin io.Reader, limit int) ([]Input, error) {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	c := collector{stdin: stdin, left: limit, seen: map[string]bool{}, holdsManifests: map[string]bool{}}
	for _, path := range paths {
		if err := c.argument(path); err != nil {
			return nil, err
		}
	}
	return c.inputs, nil
}

// ReadRules reads a rules file, which may be a pipe.
func ReadRules(path string) ([]byte, error) {
	if path == "" {
		return nil, errors.New("the path of the rules file is empty; is a variable unset?")
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s: is a directory, not a rules file; give each rules file its own -c", terminal.Safe(path))
	}
	data, err := readFile(path, rulesLimit)
	switch {
	case errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("%s: the rules file is over the limit of %d MiB; check that it holds rules and not manifests",
			terminal.Safe(path), rulesLimit>>20)
	case err != nil && strings.HasPrefix(path, " "):
		return nil, fmt.Errorf("--config: the path %q starts with a space; each --post-renderer-args is one word, so write --post-renderer-args=--config=%s",
			path, strings.TrimSpace(path))
	case err != nil:
		return nil, failure(path, "cannot read the rules file", err)
	}
	return data, nil
}

type collector struct {
	stdin  io.Reader
	inputs []Input
	// left is what remains of the limit, in bytes.
	left int
	// seen holds the files, and holdsManifests the directories, by their identity.
	seen, holdsManifests map[string]bool
}

func (c *collector) argument(path string) error {
	switch path {
	case "":
		return errors.New("the path of a manifest is empty; is a variable unset?")
	case "-":
		return c.add(Stdin, path, func() ([]byte, error) { return readAll(c.stdin, c.left) })
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return c.file(path)
	}
	found, err := c.directory(path)
	if err == nil && !found {
		return fmt.Errorf("%s: the directory has no .yaml, .yml or .json file outside hidden folders; check the path, or name the files",
			terminal.Safe(path))
	}
	return err
}

// directory reports whether there are manifests below path, read now or before.
func (c *collector) directory(path string) (bool, error) {
	key := Identity(path)
	if found, entered := c.holdsManifests[key]; entered {
		return found, nil
	}
	c.holdsManifests[key] = false
	entries, err := os.ReadDir(path)
	if err != nil {
		return false, failure(path, "cannot list the directory", err)
	}
	for _, entry := range entries {
		found, err := c.entry(below(path, entry.Name()), entry)
		if err != nil {
			return false, err
		}
		c.holdsManifests[key] = c.holdsManifests[key] || found
	}
	return c.holdsManifests[key], nil
}

func (c *collector) entry(path string, entry fs.DirEntry) (bool, error) {
	kind, hidden := entry.Type(), strings.HasPrefix(entry.Name(), ".")
	if kind&fs.ModeSymlink != 0 {
		info, err := os.Stat(path)
		switch {
		case err == nil:
			kind = info.Mode().Type()
		case hidden: // Editors lock a file with a hidden link to nowhere.
			return false, nil
		default:
			kind = 0 // If it is named like a manifest, reading it says what is wrong.
		}
	}
	switch {
	case kind.IsDir() && !hidden:
		return c.directory(path)
	case kind.IsDir() || !isManifestName(entry.Name()):
		return false, nil
	case !kind.IsRegular():
		return false, fmt.Errorf("%s: is no regular file, and reading it might never end; move it out of the directory, or name the files",
			terminal.Safe(path))
	}
	return true, c.file(path)
}

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// below is filepath.Join without cleaning, which would be wrong for "link/..": that is the parent of the link's target.
func below(directory, name string) string {
	isSeparator := func(r rune) bool { return r == '/' || r == filepath.Separator }
	directory = strings.TrimRightFunc(directory, isSeparator)
	if directory == "." {
		return name
	}
	return directory + string(filepath.Separator) + name
}

func (c *collector) file(path string) error {
	return c.add(path, Identity(path), func() ([]byte, error) { return readFile(path, c.left) })
}

func (c *collector) add(name, key string, read func() ([]byte, error)) error {
	if c.seen[key] {
		return nil
	}
	c.seen[key] = true
	data, err := read()
	switch {
	case errors.Is(err, errTooLarge):
		return fmt.Errorf("%s: the input goes over the limit of %d MiB of manifests; split it over several runs",
			terminal.Safe(name), manifestLimit>>20)
	case err != nil:
		return failure(name, "cannot read", err)
	}
	c.left -= len(data)
	c.inputs = append(c.inputs, Input{Name: name, Data: data})
	return nil
}

// Identity is the same for all paths that lead to one directory entry. Hard
// links differ, because replacing one leaves the other as it was.
func Identity(path string) string {
	if !filepath.IsAbs(path) {
		if directory, err := os.Getwd(); err == nil {
			path = below(directory, path)
		}
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

var errTooLarge = errors.New("over the limit")

func readFile(path string, limit int) ([]byte, error) {
	// Knowing the size saves a copy. A pipe has none, and may be endless.
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && info.Size() <= int64(limit) && info.Mode().IsRegular() {
		return os.ReadFile(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := readAll(file, limit)
	return data, errors.Join(err, file.Close())
}

func readAll(reader io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}
