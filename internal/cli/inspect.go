package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/pipeline"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/render"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

const (
	textOutput = "text"
	jsonOutput = "json"
)

// inspectFlags is the flags that explain and check share.
type inspectFlags struct {
	ruleFlags
	nodes, taints []string
	output        string
}

func (f *inspectFlags) bind(command *cobra.Command) {
	f.ruleFlags.bind(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.nodes, "nodes", nil, "place pods on the nodes in `FILE`, from kubectl get nodes -o yaml or json")
	complete(command, "nodes", cobra.FixedCompletions(manifestExtensions(), cobra.ShellCompDirectiveFilterFileExt))
	flags.StringArrayVar(&f.taints, "taint", nil, "place pods on one node with this `TAINT`, as key=value:Effect; repeatable")
	complete(command, "taint", cobra.NoFileCompletions)
	flags.StringVarP(&f.output, "output", "o", textOutput, "`FORMAT`: text or json")
	complete(command, "output", cobra.FixedCompletions([]string{textOutput, jsonOutput}, cobra.ShellCompDirectiveNoFileComp))
	command.ValidArgsFunction = cobra.FixedCompletions(manifestExtensions(), cobra.ShellCompDirectiveFilterFileExt)
}

func (a *app) explainCommand() *cobra.Command {
	var flags inspectFlags
	command := &cobra.Command{
		Use:   "explain [flags] [FILE|DIR...]",
		Short: "Show what the rules do to each workload, and where it can run",
		Long: `explain shows each workload's tolerations before and after the rules, and the rule
behind each change. With --nodes or --taint it also shows where the pods run, are
evicted or are kept off. It needs no rules, and changes nothing.`,
		Example: `  helm template shop ./chart | tolerate explain -c rules.yaml

  kubectl get nodes -o json > nodes.json
  tolerate explain -c rules.yaml --nodes nodes.json manifests/`,
		RunE: a.needingInput(func(_ *cobra.Command, args []string) error {
			plan, failure := a.inspect(&flags, args)
			if plan == nil {
				return failure
			}
			if err := a.show(plan, flags.output, render.Explain); err != nil {
				return err
			}
			return failure
		}),
	}
	flags.bind(command)
	return command
}

type checkFlags struct {
	inspectFlags
	failOn, skip []string
}

func (a *app) checkCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check [flags] [FILE|DIR...]",
		Short: "Find tolerations that will go wrong in a cluster",
		Long: `check reports what will go wrong with the workloads' tolerations, after any rules,
and gives a fix for each finding. With --nodes or --taint it also finds pods that
cannot be scheduled, or will be evicted.

Exit status: 0 passed, 1 a finding or a rule failed the check, 2 bad input, rules
or usage.

Findings:
  ` + strings.Join(check.IDs(), "\n  "),
		Example: `  helm template shop ./chart | tolerate check

  # Fail unless everything can run, and stay, on a node with this taint
  tolerate check -c rules.yaml --taint dedicated=infra:NoExecute --fail-on error,evicted manifests/`,
		RunE: a.needingInput(func(_ *cobra.Command, args []string) error {
			return a.check(&flags, args)
		}),
	}
	flags.bind(command)
	command.Flags().StringArrayVar(&flags.failOn, "fail-on", nil,
		"exit with 1 on a finding's `ID`, or on a severity and worse; repeatable (default error)")
	complete(command, "fail-on", cobra.FixedCompletions(append(check.Severities(), check.IDs()...), cobra.ShellCompDirectiveNoFileComp))
	command.Flags().StringArrayVar(&flags.skip, "skip", nil, "leave out the findings with this `ID`; repeatable")
	complete(command, "skip", cobra.FixedCompletions(check.IDs(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (a *app) check(flags *checkFlags, args []string) error {
	gate, err := check.ParseGate(splitCommas(flags.failOn))
	if err != nil {
		return fmt.Errorf("--fail-on: %w", err)
	}
	skipped := splitCommas(flags.skip)
	for _, id := range skipped {
		if !slices.Contains(check.IDs(), id) {
			return fmt.Errorf("--skip: %q is not a finding; %s", id, terminal.Suggest(id, check.IDs()))
		}
	}
	plan, failure := a.inspect(&flags.inspectFlags, args)
	if plan == nil {
		return failure
	}
	// What fails a spec.check stays in sight, as it would stop any host too.
	plan.Findings = slices.DeleteFunc(plan.Findings, func(f transform.Finding) bool { return !f.Fatal && slices.Contains(skipped, f.ID) })
	plan.Warnings = slices.DeleteFunc(plan.Warnings, func(w transform.Warning) bool { return w.Finding != "" })
	if err := a.show(plan, flags.output, render.Findings); err != nil {
		return err
	}
	var failing failedCheck
	for _, finding := range plan.Findings {
		if !finding.Fatal && gate.Fails(finding.ID, string(finding.Severity)) && !slices.Contains(failing, finding.ID) {
			failing = append(failing, finding.ID)
		}
	}
	if failing != nil {
		return errors.Join(failure, failing)
	}
	return failure
}

// failedCheck holds the IDs of the findings that --fail-on names.
type failedCheck []string

func (f failedCheck) Error() string { return "the check fails on " + strings.Join(f, ", ") }
func (failedCheck) Unwrap() error   { return transform.ErrGate }

// splitCommas keeps empty words, which are likely unset variables, for the caller to refuse.
func splitCommas(values []string) []string {
	var words []string
	for _, value := range values {
		for word := range strings.SplitSeq(value, ",") {
			words = append(words, strings.TrimSpace(word))
		}
	}
	return words
}

// inspect returns a plan, after a failed gate with an error too.
func (a *app) inspect(flags *inspectFlags, args []string) (*transform.Plan, error) {
	if formats := []string{textOutput, jsonOutput}; !slices.Contains(formats, flags.output) {
		return nil, fmt.Errorf("--output: %q is not a format; %s", flags.output, terminal.Suggest(flags.output, formats))
	}
	request, err := a.request(&flags.ruleFlags, args)
	if err := cmp.Or(err, flags.placeOn(&request)); err != nil {
		return nil, err
	}
	run, err := pipeline.Open(request)
	if err != nil {
		return nil, err
	}
	if run.Empty() {
		a.warn([]transform.Warning{{Message: "the input is empty; if it comes from a pipe, did the command before it fail?"}})
	}
	return run.Plan()
}

// placeOn asks for findings, on the nodes that the flags give.
func (f *inspectFlags) placeOn(request *pipeline.Request) error {
	request.Options.Findings = true
	switch {
	case f.nodes != nil && f.taints != nil:
		return errors.New("--nodes and --taint do not go together; give real nodes, or the taints of an imagined one")
	case slices.Contains(f.nodes, ""):
		return errors.New("--nodes: is empty, which is often an unset variable; " + placement.NodesWayOut)
	case slices.Contains(f.nodes, "-") && request.ReadsStdin():
		return errors.New("--nodes: standard input cannot hold both the nodes and the manifests; put one of them in a file")
	case f.nodes != nil:
		nodes, err := pipeline.ReadNodes(f.nodes, request.Stdin)
		if err != nil {
			return fmt.Errorf("--nodes: %w", err)
		}
		request.Options.Nodes = nodes
	}
	for _, text := range f.taints {
		taint, err := toleration.ParseNodeTaint(text)
		if err != nil {
			return fmt.Errorf("--taint: %w", err)
		}
		request.Options.Taints = append(request.Options.Taints, taint)
	}
	return nil
}

func (a *app) show(plan *transform.Plan, format string, asText func(io.Writer, *transform.Plan, bool) error) error {
	a.warn(plan.Warnings)
	if format == jsonOutput {
		return pipeline.OutputError(render.Report(a.stdout, plan))
	}
	return pipeline.OutputError(asText(a.stdout, plan, wantsColour(a.stdout)))
}

func wantsColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
