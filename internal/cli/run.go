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
	// postRenderer is set if Helm, of any version, takes the output for the release.
	postRenderer bool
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
		a.helm4, args = true, args[1:]
	case len(args) > 0 && program == host.LegacyPluginName && !strings.HasPrefix(args[0], "-"):
		a.legacyPlugin, args = true, slices.Concat([]string{"--config"}, args)
	}
	a.postRenderer = a.helm4 || host.FedByHelm(stdin)
	return a.finish(a.execute(args))
}

// execute lets a post-renderer do nothing but rewrite.
func (a *app) execute(args []string) error {
	root := a.rootCommand()
	root.SetArgs(args)
	if !a.postRenderer {
		root.AddCommand(a.subcommands()...)
		addCompletion(root, args)
		return root.Execute()
	}
	root.SetOut(io.Discard)
	if err := root.Execute(); err != nil || a.printed {
		return err
	}
	return errNotForHelm
}

// finish tells the caller of any error, in the way that it will hear.
func (a *app) finish(err error) int {
	switch {
	case err == nil:
		return statusDone
	case a.helm4 && !a.printed && host.RefuseInHelm4(a.stdout, errorText(err)) == nil:
		return statusDone
	case !errors.Is(err, errQuietGate):
		_, _ = io.WriteString(a.stderr, errorText(err))
	}
	if errors.Is(err, transform.ErrGate) {
		return statusGateFailed
	}
	return statusBadInput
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
