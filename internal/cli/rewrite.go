package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/files"
	"github.com/tolerate-fn/tolerate/internal/host"
	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/render"
	"github.com/tolerate-fn/tolerate/pkg/kptfn"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

var errNotForHelm = errors.New("a post-renderer must read Helm's manifests and print them, or Helm would delete them; " +
	"pass it only rule flags, --config=FILE, --namespace and --report, and use `helm template ... | tolerate ...` for the rest")

type rewriteFlags struct {
	ruleFlags
	inPlace, diff bool
	report        string
}

func (f *rewriteFlags) bind(command *cobra.Command) {
	f.ruleFlags.bind(command)
	flags := command.Flags()
	flags.BoolVarP(&f.inPlace, "in-place", "i", false, "rewrite the files instead of printing them")
	flags.BoolVar(&f.diff, "diff", false, "print a unified diff instead, and exit with 1 if there is one")
	flags.StringVar(&f.report, "report", "", "also write the JSON report, with the warnings, to `FILE`")
}

func (a *app) checkUsage(command *cobra.Command, flags *rewriteFlags, args []string) error {
	switch {
	case a.postRenderer && (len(args) > 0 || flags.diff || flags.inPlace):
		return errNotForHelm
	case flags.inPlace && flags.diff:
		return errors.New("--diff and --in-place do not go together; run --diff first, and then --in-place")
	case flags.inPlace && readsStdin(args):
		return errors.New("--in-place cannot rewrite standard input; name files or directories")
	case flags.report == "" && command.Flags().Changed("report"):
		return errors.New("--report: is empty, which is often an unset variable; give it a file")
	}
	return nil
}

// rewrite does all that can fail before it prints or replaces a manifest.
func (a *app) rewrite(command *cobra.Command, flags *rewriteFlags, args []string) error {
	if err := a.checkUsage(command, flags, args); err != nil {
		return err
	}
	var p *pipeline
	// A ResourceList is spliced once, when its results are known too.
	var editedList *yaml.Node
	p, err := a.newPipeline(&flags.ruleFlags, args, job{
		options: transform.Options{Findings: flags.report != ""},
		onEdit: func(o outcome) error {
			if p.list != nil {
				editedList = o.edited
			} else if o.edited != o.original {
				return o.source.Rewrite(o.original, o.edited)
			}
			return nil
		},
	})
	if err != nil {
		return suggestCommand(command, args, err)
	}
	plan, failure := p.run()
	if plan == nil {
		return failure
	}
	a.warn(plan.Warnings)
	if err := writeReport(flags.report, plan, p.files); err != nil {
		return err
	}
	answers := p.list != nil && !flags.diff && !flags.inPlace
	switch {
	case failure != nil && answers:
		return errors.Join(failure, a.refuse(p.list, plan))
	case failure != nil:
		return failure
	case p.list != nil:
		if err := spliceList(p.list, editedList, plan, answers); err != nil {
			return err
		}
	}
	switch {
	case flags.diff:
		return a.printDiff(p.files)
	case flags.inPlace:
		return replaceFiles(p.files)
	}
	return a.printManifests(p.files)
}

func spliceList(list *host.ResourceList, edited *yaml.Node, plan *transform.Plan, withResults bool) (err error) {
	if withResults {
		if edited, err = host.AddResults(edited, kptfn.Results(plan)); err != nil {
			return err
		}
	}
	if edited == list.Root {
		return nil
	}
	return list.Document.Rewrite(list.Root, edited)
}

func (a *app) refuse(list *host.ResourceList, plan *transform.Plan) error {
	refusal, err := list.Refusal(kptfn.Results(plan))
	if err != nil {
		return err
	}
	_, err = a.stdout.Write(refusal)
	return outputError(err)
}

func (a *app) printManifests(manifests []*manifest.File) error {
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

// writeReport does nothing for an empty path.
func writeReport(path string, plan *transform.Plan, manifests []*manifest.File) error {
	if path == "" {
		return nil
	}
	if existing, err := os.Stat(path); err == nil {
		for _, file := range manifests {
			if input, err := os.Stat(file.Name); err == nil && os.SameFile(existing, input) {
				return fmt.Errorf("--report: %s is among the input, and would be overwritten; name a file outside it", path)
			}
		}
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

func outputError(err error) error {
	if err != nil {
		return fmt.Errorf("the output is incomplete, so do not use it: %w", err)
	}
	return nil
}
