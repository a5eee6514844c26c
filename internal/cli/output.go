package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/files"
	"github.com/tolerate-fn/tolerate/internal/host"
	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/render"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

func (a *app) printManifests(manifests []*manifest.File) error {
	if err := manifest.CanJoin(manifests); err != nil {
		return err
	}
	a.printed = true
	err := manifest.Join(a.stdout, manifests)
	if a.helm4 && err == nil && len(manifests[0].Documents) == 0 {
		_, err = io.WriteString(a.stdout, host.Helm4Empty)
	}
	return outputError(err)
}

func (a *app) printDiff(manifests []*manifest.File) error {
	var diff strings.Builder
	for _, file := range manifests {
		if file.Changed() {
			diff.WriteString(files.Diff(file.Name, file.Original(), file.Bytes()))
		}
	}
	if diff.Len() == 0 {
		return nil
	}
	if _, err := io.WriteString(a.stdout, diff.String()); err != nil {
		return outputError(err)
	}
	return errQuietGate
}

func replaceFiles(manifests []*manifest.File) error {
	var replacements []files.Replacement
	for _, file := range manifests {
		if file.Changed() {
			replacements = append(replacements, files.Replacement{Path: file.Name, Content: file})
		}
	}
	return files.Replace(replacements)
}

// writeReport does nothing without --report.
func (a *app) writeReport(flags *rewriteFlags, plan *transform.Plan, manifests []*manifest.File) error {
	if flags.report == "" {
		return nil
	}
	if use := a.otherUse(flags, manifests); use != "" {
		return fmt.Errorf("--report: %s is also %s, which would be overwritten; name a file of its own", flags.report, use)
	}
	file, err := os.Create(flags.report)
	if err == nil {
		err = errors.Join(render.Report(file, plan), file.Close())
	}
	if err != nil {
		return fmt.Errorf("--report: %w; name a file that can be written", err)
	}
	return nil
}

// otherUse says what else the report's file is to this run, if anything.
func (a *app) otherUse(flags *rewriteFlags, manifests []*manifest.File) string {
	report, err := os.Stat(flags.report)
	if err != nil || report.Mode()&os.ModeCharDevice != 0 {
		return ""
	}
	same := func(info os.FileInfo, err error) bool { return err == nil && os.SameFile(report, info) }
	stdin, _ := a.stdin.(*os.File)
	stdout, _ := a.stdout.(*os.File)
	switch {
	case same(stdout.Stat()) && !flags.inPlace:
		return "the output"
	case same(stdin.Stat()), slices.ContainsFunc(manifests, func(file *manifest.File) bool { return same(os.Stat(file.Name)) }):
		return "the input"
	case slices.ContainsFunc(flags.configs, func(path string) bool { return same(os.Stat(path)) }):
		return "a rules file"
	}
	return ""
}

func outputError(err error) error {
	if err != nil {
		return fmt.Errorf("the output is incomplete, so do not use it: %w", err)
	}
	return nil
}
