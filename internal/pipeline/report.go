package pipeline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/render"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// WriteReport writes the JSON report to a file of its own. Output is nil if the run prints nothing.
func (r *Run) WriteReport(path string, plan *transform.Plan, output io.Writer) error {
	if use := r.otherUse(path, output); use != "" {
		return fmt.Errorf("--report: %s is also %s, which would be overwritten; name a file of its own", path, use)
	}
	file, err := os.Create(path)
	if err == nil {
		err = errors.Join(render.Report(file, plan), file.Close())
	}
	if err != nil {
		return fmt.Errorf("--report: %w; name a file that can be written", err)
	}
	return nil
}

// otherUse says what else the file is to this run, if anything.
func (r *Run) otherUse(path string, output io.Writer) string {
	report, err := os.Stat(path)
	if err != nil || report.Mode()&os.ModeCharDevice != 0 {
		return ""
	}
	same := func(info os.FileInfo, err error) bool { return err == nil && os.SameFile(report, info) }
	stdin, _ := r.Stdin.(*os.File)
	stdout, _ := output.(*os.File)
	switch {
	case same(stdout.Stat()):
		return "the output"
	case same(stdin.Stat()), slices.ContainsFunc(r.files, func(file *manifest.File) bool { return same(os.Stat(file.Name)) }):
		return "the input"
	case slices.ContainsFunc(r.RulesFiles, func(path string) bool { return same(os.Stat(path)) }):
		return "a rules file"
	}
	return ""
}
