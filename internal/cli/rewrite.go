package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/host"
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
			if p.list == nil {
				return o.source.Rewrite(o.original, o.edited)
			}
			editedList = o.edited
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
	if err := a.writeReport(flags, plan, p.files); err != nil {
		return err
	}
	if !p.checks {
		// These were asked for by the report alone.
		plan.Findings = nil
	}
	answers := p.list != nil && !flags.diff && !flags.inPlace
	switch {
	case failure != nil && answers:
		return errors.Join(failure, a.refuse(p, plan))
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
	return list.Document.Rewrite(list.Root, edited)
}

func (a *app) refuse(p *pipeline, plan *transform.Plan) error {
	emptied, err := p.list.WithoutItems()
	if err == nil {
		err = spliceList(p.list, emptied, plan, true)
	}
	if err != nil {
		return err
	}
	return a.printManifests(p.files)
}
