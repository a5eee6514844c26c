// Package cli holds tolerate's commands, and decides what they print.
package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/host"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// The exit statuses.
const (
	statusDone       = 0
	statusGateFailed = 1
	statusBadInput   = 2
)

// errQuietGate is a failed gate whose cause has been printed already.
var errQuietGate = fmt.Errorf("%w", transform.ErrGate)

// app is one call of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// helm4 and legacyPlugin name the hosts that announce themselves.
	helm4, legacyPlugin bool
	// printed is set once the manifests have been written to stdout.
	printed bool
}

// Run runs the command line in args, whose first word is the program's name,
// and returns the exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	program, args := strings.TrimSuffix(filepath.Base(args[0]), ".exe"), args[1:]
	switch {
	case len(args) > 0 && args[0] == host.Helm4Argument:
		a.helm4 = true
		return a.runInHelm4(args[1:])
	case len(args) > 0 && program == host.LegacyPluginName && !strings.HasPrefix(args[0], "-"):
		a.legacyPlugin, args = true, slices.Concat([]string{"--config"}, args)
	}
	root := a.rootCommand()
	root.AddCommand(a.subcommands()...)
	root.SetArgs(args)
	err := root.Execute()
	if err != nil && !errors.Is(err, errQuietGate) {
		_, _ = io.WriteString(stderr, errorText(err))
	}
	switch {
	case err == nil:
		return statusDone
	case errors.Is(err, transform.ErrGate):
		return statusGateFailed
	}
	return statusBadInput
}

// runInHelm4 only rewrites, since Helm takes whatever it prints for the release.
func (a *app) runInHelm4(args []string) int {
	root := a.rootCommand()
	root.SetOut(io.Discard)
	root.SetArgs(args)
	err := root.Execute()
	if err == nil && !a.printed {
		err = errNotForHelm
	}
	if err != nil && (a.printed || host.RefuseInHelm4(a.stdout, errorText(err)) != nil) {
		return statusBadInput
	}
	return statusDone
}

// errorText starts each message with the program's name. An indented line goes
// on with the message before it.
func errorText(err error) string {
	var text strings.Builder
	for line := range strings.SplitSeq(terminal.SafeLines(strings.TrimSpace(err.Error())), "\n") {
		if !strings.HasPrefix(line, " ") {
			text.WriteString("tolerate: ")
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func (a *app) warn(warnings []transform.Warning) {
	var text strings.Builder
	for _, warning := range warnings {
		text.WriteString("tolerate: warning: " + warning.String() + "\n")
	}
	// A warning that cannot be shown is no reason to fail a sound run.
	_, _ = io.WriteString(a.stderr, text.String())
}
