//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A sandbox runs programs with a home, a working directory and a kubeconfig of their own.
// Of the caller's environment only PATH gets in, behind tolerate and the pinned programs.
type sandbox struct {
	t    testing.TB
	home string
	dir  string // the working directory, to which the methods' file names are relative
	env  []string
}

func newSandbox(t testing.TB) *sandbox {
	t.Helper()
	root := t.TempDir()
	s := &sandbox{t: t, home: filepath.Join(root, "home"), dir: filepath.Join(root, "work")}
	bin, tmp := filepath.Join(s.home, "bin"), filepath.Join(root, "tmp")
	for _, dir := range []string{s.dir, bin, tmp} {
		must(t, os.MkdirAll(dir, 0o755))
	}
	path := []string{bin, filepath.Dir(binary(t)), repoPath(".tools", "bin"), os.Getenv("PATH")}
	s.setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	s.setenv("HOME", s.home)
	s.setenv("TMPDIR", tmp)
	s.setenv("KUBECONFIG", noClusterConfig)
	s.setenv("HELMFILE_UPGRADE_NOTICE_DISABLED", "1")
	return s
}

func (s *sandbox) setenv(name, value string) {
	s.env = append(s.env, name+"="+value)
}

// useHelm makes "helm3", "helm40" or "helm42" the sandbox's `helm`.
func (s *sandbox) useHelm(version string) *sandbox {
	s.t.Helper()
	link := filepath.Join(s.home, "bin", "helm")
	must(s.t, os.RemoveAll(link))
	must(s.t, os.Symlink(tool(s.t, version), link))
	return s
}

func (s *sandbox) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}

// write creates a file and the directories above it.
func (s *sandbox) write(name, text string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.WriteFile(s.path(name), []byte(text), 0o644))
}

// read returns a file's text. With repoPath it also reads the repository's files.
func (s *sandbox) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(s.path(name))
	must(s.t, err)
	return string(text)
}

// copyIn copies the contents of a directory, given relative to the repository, into the directory to.
func (s *sandbox) copyIn(from, to string) {
	s.t.Helper()
	must(s.t, os.CopyFS(s.path(to), os.DirFS(repoPath(from))))
}

// An outcome is what a finished program left.
type outcome struct {
	command        string
	stdout, stderr string
	status         int
}

func (o outcome) String() string {
	return fmt.Sprintf("$ %s\nexit status %d\n--- stdout\n%s\n--- stderr\n%s", o.command, o.status, o.stdout, o.stderr)
}

// run runs a program to its end, whatever its exit status. The program is "tolerate",
// "helm" (see useHelm), a name that scripts/tools.sh knows, or an absolute path.
func (s *sandbox) run(program string, args ...string) outcome {
	s.t.Helper()
	return s.pipe("", program, args...)
}

// pipe is run with text on standard input.
func (s *sandbox) pipe(stdin, program string, args ...string) outcome {
	s.t.Helper()
	return s.start(stdin, program, args...).wait()
}

// succeed is run for a program that must exit with 0.
func (s *sandbox) succeed(program string, args ...string) outcome {
	s.t.Helper()
	return s.succeeded(s.run(program, args...))
}

func (s *sandbox) succeeded(o outcome) outcome {
	s.t.Helper()
	if o.status != 0 {
		s.t.Fatalf("want success:\n%s", o)
	}
	return o
}

// refused requires a failure, with each of the phrases on standard error.
func (s *sandbox) refused(o outcome, phrases ...string) {
	s.t.Helper()
	if o.status == 0 {
		s.t.Fatalf("want a failure:\n%s", o)
	}
	for _, phrase := range phrases {
		if !strings.Contains(o.stderr, phrase) {
			s.t.Errorf("want %q on standard error:\n%s", phrase, o)
		}
	}
}

// A process is a program that runs beside the test. It is killed when the test ends.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr strings.Builder
	exited         chan struct{}
	err            error
}

func (s *sandbox) start(stdin, program string, args ...string) *process {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), s.locate(program), args...)
	p := &process{t: s.t, cmd: cmd, exited: make(chan struct{})}
	cmd.Dir, cmd.Env = s.dir, s.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &p.stdout, &p.stderr
	cmd.WaitDelay = patience
	must(s.t, cmd.Start())
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	s.t.Cleanup(func() { <-p.exited })
	return p
}

func (s *sandbox) locate(program string) string {
	s.t.Helper()
	switch {
	case filepath.IsAbs(program):
		return program
	case program == "tolerate":
		return binary(s.t)
	case program == "helm":
		return filepath.Join(s.home, "bin", "helm")
	}
	return tool(s.t, program)
}

func (p *process) finished() bool {
	return isClosed(p.exited)
}

func (p *process) wait() outcome {
	p.t.Helper()
	command := strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args[1:]...), " ")
	// Longer than one wait, because a program may be a compiler.
	const limit = 5 * patience
	select {
	case <-p.exited:
	case <-time.After(limit):
		p.t.Fatalf("still running after %s: %s", limit, command)
	}
	if exit := new(exec.ExitError); p.err != nil && !errors.As(p.err, &exit) {
		p.t.Fatalf("%s: %v", command, p.err)
	}
	return outcome{command, p.stdout.String(), p.stderr.String(), p.cmd.ProcessState.ExitCode()}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
