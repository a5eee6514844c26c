package transform

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/placement"
)

// Plan is what a run does, and what it has to say.
type Plan struct {
	// Findings is filled if Options.Findings is set or the rules have a spec.check.
	Findings []Finding
	Warnings []Warning
	// IdleRules names the rules that matched no workload.
	IdleRules []string
	// Failures has a message for each of those whose `ifNoMatch` fails the run.
	Failures   []string
	NodeGroups []NodeGroup

	subjects []*subject
	// standings is set with nodes, and has a row for each subject.
	standings [][]placement.Standing
}

// Plan runs the rules over all documents of a run, each of which this
// Transformer has read, and then enforces `ifNoMatch` and `spec.check`. With
// [ErrGate] it returns the plan too, but the documents must not be written.
func (t *Transformer) Plan(documents []*Document) (*Plan, error) {
	if t.copies {
		if err := t.settle(documents); err != nil {
			return nil, err
		}
	}
	plan := &Plan{subjects: subjectsOf(documents)}
	reaches := make(map[*rule]reach, len(t.rules))
	for i := range t.rules {
		most := reachesNothing
		for _, document := range documents {
			most = max(most, document.reaches[i])
		}
		reaches[&t.rules[i]] = most
	}
	t.judgeRules(plan, reaches)
	var fatal []string
	plan.Warnings = append(plan.Warnings, warnings(plan.subjects, reaches)...)
	if t.inspects() {
		var err error
		fatal, err = t.inspect(plan, documents)
		if err != nil {
			return nil, err
		}
	}
	if failures := slices.Concat(plan.Failures, fatal); len(failures) > 0 {
		return plan, gateError(failures)
	}
	return plan, nil
}

// Workloads lists every workload, in the order of the input.
func (p *Plan) Workloads() []Workload { return slices.AppendSeq([]Workload{}, p.All()) }

// All yields the same one at a time, which takes far less memory where many rules change many workloads.
func (p *Plan) All() iter.Seq[Workload] {
	return func(yield func(Workload) bool) {
		for i, s := range p.subjects {
			if !s.reported() && (p.standings == nil || p.standings[i] == nil) {
				continue
			}
			described := s.describe()
			if p.standings != nil {
				for _, standing := range p.standings[i] {
					described.Placements = append(described.Placements, placementOf(standing))
				}
			}
			if !yield(described) {
				return
			}
		}
	}
}

func placementOf(standing placement.Standing) Placement {
	at := Placement{Fits: standing.Fits(), Reason: standing.Reason, Uncertain: standing.Uncertain}
	if standing.Timed {
		at.EvictedAfter = new(standing.Seconds)
	}
	return at
}

// gateError holds one message for each thing that failed.
type gateError []string

func (e gateError) Error() string { return strings.Join(e, "\n") }
func (gateError) Unwrap() error   { return ErrGate }

// judgeRules adds the warnings and failures that are about the rules themselves.
func (t *Transformer) judgeRules(plan *Plan, reaches map[*rule]reach) {
	for _, message := range t.configWarnings {
		plan.Warnings = append(plan.Warnings, Warning{Message: message})
	}
	if t.options.HooksWithheld {
		plan.Warnings = append(plan.Warnings, Warning{Message: "Helm 3 never sends hooks or tests to a post-renderer, so any that the chart has were " +
			"neither changed nor checked; to reach them, use Helm 4, helmfile's `transformers` or `tolerate admission-policy`"})
	}
	for i := range t.rules {
		r := &t.rules[i]
		if slices.ContainsFunc(r.puts(), entry.NeedsGate) {
			plan.Warnings = append(plan.Warnings, Warning{Message: fmt.Sprintf(
				"%s uses Gt or Lt, which the API server refuses unless the feature gate TaintTolerationComparisonOperators is on", r)})
		}
		if reaches[r] != reachesNothing {
			continue
		}
		plan.IdleRules = append(plan.IdleRules, r.label())
		t.respondToIdle(plan, r, r.String(), " (with flags, --if-no-match=ignore)")
	}
}

func (t *Transformer) respondToIdle(plan *Plan, r *rule, name, withFlags string) {
	ignoring := "`ifNoMatch: ignore`" + withFlags
	response, message := functionconfig.Warn, name+" matched no workload"
	switch {
	case t.options.HooksWithheld && r.needsHelmHook():
		response = functionconfig.Fail
		message += ", because Helm 3 never sends hooks to a post-renderer. " +
			"Use Helm 4, helmfile's `transformers` or `tolerate admission-policy`. With such a policy in place, or if the chart has no hooks, set " + ignoring
	case r.ifNoMatch == functionconfig.Fail:
		message += ", and is set to fail then; mend its selectors (`tolerate explain` lists the workloads)"
	default:
		message += "; mend its selectors (`tolerate explain` lists the workloads), or set " + ignoring
	}
	switch cmp.Or(r.ifNoMatch, response) {
	case functionconfig.Fail:
		plan.Failures = append(plan.Failures, message)
	case functionconfig.Warn:
		plan.Warnings = append(plan.Warnings, Warning{Message: message})
	case functionconfig.Ignore:
	}
}
