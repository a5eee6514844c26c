package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tolerate-fn/tolerate/internal/cli"
	"github.com/tolerate-fn/tolerate/internal/host"
)

func TestMain(m *testing.M) {
	run := func() { os.Exit(cli.Run(os.Args, os.Stdin, os.Stdout, os.Stderr)) }
	testscript.Main(m, map[string]func(){"tolerate": run, host.LegacyPluginName: run})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

// status is `status N program args...`: it runs the program, which must exit with N.
func status(script *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		script.Fatalf("usage: status N program [args...]")
	}
	got := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		script.Fatalf("exit status %d, want %s", got, args[0])
	}
}
