package examples_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tolerate-fn/tolerate/internal/cli"
)

const (
	statusDiffers  = 1
	statusBadInput = 2
)

// TestExamples runs `tolerate --diff -c rules.yaml input.yaml` in each folder that has those files.
// A folder with expected.err must be refused with that message. Any other must print expected.diff,
// and no warning but those in expected.warnings. UPDATE=1 rewrites these files.
func TestExamples(t *testing.T) {
	for _, dir := range exampleDirs(t) {
		t.Run(dir, func(t *testing.T) {
			t.Chdir(dir)
			if exists("expected.err") {
				checkRefusal(t)
				return
			}
			checkDiff(t)
			checkSecondRun(t)
		})
	}
}

func exampleDirs(t *testing.T) []string {
	t.Helper()
	inputs, err := filepath.Glob("*/input.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var dirs []string
	for _, input := range inputs {
		if dir := filepath.Dir(input); exists(filepath.Join(dir, "rules.yaml")) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		t.Fatal("found no examples")
	}
	return dirs
}

func checkRefusal(t *testing.T) {
	stdout, stderr := tolerate(t, statusBadInput, "", "--diff", "-c", "rules.yaml", "input.yaml")
	if stdout != "" {
		t.Errorf("a failed run printed:\n%s", stdout)
	}
	checkGolden(t, "expected.err", stderr)
}

func checkDiff(t *testing.T) {
	stdout, stderr := tolerate(t, statusDiffers, "", "--diff", "-c", "rules.yaml", "input.yaml")
	checkGolden(t, "expected.diff", stdout)
	checkGolden(t, "expected.warnings", stderr)
}

func checkSecondRun(t *testing.T) {
	first, _ := tolerate(t, 0, "", "-c", "rules.yaml", "input.yaml")
	if first == readFile(t, "input.yaml") {
		t.Error("--diff shows changes, but the rewrite made none")
	}
	second, _ := tolerate(t, 0, first, "-c", "rules.yaml")
	if diff := cmp.Diff(first, second); diff != "" {
		t.Errorf("a second run changed the output (-first +second):\n%s", diff)
	}
}

// tolerate runs the command, and fails the test unless it exits with status.
func tolerate(t *testing.T, status int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	if got := cli.Run(append([]string{"tolerate"}, args...), strings.NewReader(stdin), &out, &errOut); got != status {
		t.Fatalf("tolerate %s: exit status %d, want %d\n%s", strings.Join(args, " "), got, status, errOut.String())
	}
	return out.String(), errOut.String()
}

// checkGolden compares got with a file. No file stands for no text.
func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		if err := writeGolden(name, got); err != nil {
			t.Fatal(err)
		}
	}
	want := ""
	if exists(name) {
		want = readFile(t, name)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s differs; if that is meant, run `make generate` (-want +got):\n%s", name, diff)
	}
}

func writeGolden(name, text string) error {
	if text == "" {
		return os.RemoveAll(name)
	}
	return os.WriteFile(name, []byte(text), 0o644)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
