//go:build linux

package files

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestReplaceKeepsModeAndOwner(t *testing.T) {
	inTree(t, "a")
	owner := [2]uint32{uint32(os.Getuid()), uint32(os.Getgid())}
	if os.Getuid() == 0 && os.Chown("a", 1234, 5678) == nil {
		owner = [2]uint32{1234, 5678}
	}
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o444, 0o750 | fs.ModeSetuid} {
		must(t, os.Chmod("a", mode))
		must(t, Replace([]Replacement{with("a", mode.String())}))
		info, err := os.Stat("a")
		must(t, err)
		if stat := info.Sys().(*syscall.Stat_t); info.Mode() != mode || [2]uint32{stat.Uid, stat.Gid} != owner {
			t.Errorf("got %s %d:%d, want %s %v", info.Mode(), stat.Uid, stat.Gid, mode, owner)
		}
		wantTree(t, "a="+mode.String())
	}
}

func TestProcessSubstitutionIsReadButNotReplaced(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(t, err)
	defer func() { must(t, reader.Close()) }()
	text := strings.Repeat("more than a pipe holds\n", 10_000)
	go func() {
		_, _ = writer.WriteString(text)
		_ = writer.Close()
	}()
	path := "/dev/fd/" + strconv.Itoa(int(reader.Fd()))
	inputs, err := ReadManifests([]string{path}, nil)
	must(t, err)
	if string(inputs[0].Data) != text {
		t.Errorf("got %d bytes, want %d", len(inputs[0].Data), len(text))
	}
	wantError(t, Replace([]Replacement{with(path, "new")}), path+": only a regular file")
}

func TestAPipeInADirectoryIsRefused(t *testing.T) {
	inTree(t)
	must(t, syscall.Mkfifo("a.yaml", 0o600))
	_, err := ReadManifests([]string{"."}, nil)
	wantError(t, err, "a.yaml: is no regular file")
}
