package transform

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// mostPlacedPods bounds the running Pods that get placements. Each splits a group of nodes, and a dump has thousands.
const mostPlacedPods = 200

// inspection makes one plan's findings, which differ only by cluster.
type inspection struct {
	*Transformer
	plan      *Plan
	input     *check.Input
	ofObjects []objectFinding
	results   map[*placement.Cluster]*check.Result
	// places holds each finding's index in the plan.
	places map[Finding]int
}

// inspect fills in the plan's findings and placements, and returns a message
// for each finding that fails a spec.check.
func (t *Transformer) inspect(plan *Plan, documents []*Document) (failures []string, err error) {
	in := inspection{Transformer: t, plan: plan, results: map[*placement.Cluster]*check.Result{}, places: map[Finding]int{}}
	subjects, classes := make([]check.Subject, len(plan.subjects)), map[string]workload.Scheduling{}
	for i, s := range plan.subjects {
		subjects[i] = check.Subject{Workload: &s.Workload, Scheduling: s.after}
	}
	for _, document := range documents {
		in.ofObjects = append(in.ofObjects, document.findings...)
		maps.Copy(classes, document.classes)
	}
	in.input = check.NewInput(subjects, classes)
	for i, s := range plan.subjects {
		if s.Patch != nil {
			in.input.Pods[i] = nil // Where its pods run depends on its base.
		}
	}
	plan.Findings, err = in.findings(in.judge(t.shown).Findings, in.ofObjects, t.gates)
	if err != nil {
		return nil, err
	}
	for i, finding := range plan.Findings {
		in.places[finding] = i
	}
	in.place()
	for _, g := range t.gates {
		failed, err := in.enforce(g)
		if err != nil {
			return nil, err
		}
		failures = append(failures, failed...)
	}
	return failures, nil
}

func (in inspection) judge(cluster *placement.Cluster) *check.Result {
	if in.results[cluster] == nil {
		in.results[cluster] = in.input.Judge(cluster)
	}
	return in.results[cluster]
}

func (in inspection) place() {
	if in.shown == nil {
		return
	}
	fits, placer := slices.Clone(in.judge(in.shown).Fits), in.shown.Placer()
	var unplaced []int
	for i, pod := range in.input.Pods {
		if pod != nil && fits[i] == nil {
			unplaced = append(unplaced, i)
		}
	}
	for _, i := range unplaced {
		if len(unplaced) <= mostPlacedPods {
			fits[i] = placer.Place(in.input.Pods[i])
		}
	}
	groups, rows := in.shown.Group(fits)
	for _, group := range groups {
		in.plan.NodeGroups = append(in.plan.NodeGroups, NodeGroup(group))
	}
	in.plan.standings = make([][]placement.Standing, len(fits))
	for i, fit := range fits {
		in.plan.standings[i] = rows[fit]
	}
}

// enforce marks the findings that fail a gate, adding those that the plan lacks, and returns their messages.
func (in inspection) enforce(g gate) (failures []string, err error) {
	result := in.judge(g.cluster)
	found := slices.Clone(result.Findings)
	for _, e := range g.expect {
		broken, err := in.hold(e, result)
		if err != nil {
			return nil, err
		}
		found = append(found, broken...)
	}
	findings, err := in.findings(found, in.ofObjects, []gate{g})
	for _, finding := range findings {
		// An `expect` is there to be met, whatever failOn names.
		expected := finding.ID == check.UnexpectedPlacement
		fails := finding.Waived == "" && (g.Fails(finding.ID, string(finding.Severity)) || expected && finding.Severity == check.Error)
		if _, listed := in.places[finding]; !listed && (fails || expected) {
			in.places[finding], in.plan.Findings = len(in.plan.Findings), append(in.plan.Findings, finding)
			if !fails && finding.Waived == "" {
				in.plan.Warnings = append(in.plan.Warnings, Warning{finding.Object, finding.FieldPath, finding.Message, finding.ID})
			}
		}
		if fails && !in.plan.Findings[in.places[finding]].Fatal {
			in.plan.Findings[in.places[finding]].Fatal, failures = true, append(failures, finding.failure())
		}
	}
	return failures, err
}

func (in inspection) hold(e expectation, result *check.Result) ([]check.Finding, error) {
	var findings []check.Finding
	name, idle := "the `expect` from "+terminal.Safe(e.source), true
	for i, s := range in.plan.subjects {
		switch verdict := e.picks(s, s.after.Tolerations); {
		case verdict == needsNamespace:
			return nil, errNoNamespace(s, name)
		case verdict == fits && (s.reported() || in.input.Pods[i] != nil) && in.input.Expects(i):
			idle = false
			for _, where := range e.where {
				findings = append(findings, result.Hold(i, where)...)
			}
		}
	}
	if idle {
		in.respondToIdle(in.plan, &e.rule, name, "")
	}
	return findings, nil
}

// findings leaves out those whose workload every one of the gates excludes.
func (in inspection) findings(ofWorkloads []check.Finding, ofObjects []objectFinding, gates []gate) ([]Finding, error) {
	all := make([]objectFinding, len(ofWorkloads), len(ofWorkloads)+len(ofObjects))
	for i, found := range ofWorkloads {
		all[i] = objectFinding{found, in.plan.subjects[found.Subject]}
	}
	var findings []Finding
	for _, found := range append(all, ofObjects...) {
		s, excluded := found.object, misses
		for i, g := range gates {
			if verdict := g.exclude.judge(s, s.after.Tolerations); i == 0 || verdict < excluded {
				excluded = verdict
			}
		}
		reason, waived := in.waiverOf(found.ID, s)
		switch {
		case excluded == needsNamespace:
			return nil, errNoNamespace(s, "spec.check.exclude")
		case excluded == fits:
			continue
		case waived == needsNamespace:
			return nil, errNoNamespace(s, "spec.check.waive")
		}
		findings = append(findings, Finding{
			ID: found.ID, Severity: Severity(found.Severity), Object: Object(found.Object), FieldPath: found.Path.String(), Part: s.Part(),
			Message: found.Message, Fix: found.Fix.String(), FixSection: found.Fix.Section(), Waived: reason,
		})
	}
	return findings, nil
}

func (in inspection) waiverOf(id string, s *subject) (reason string, waived verdict) {
	for _, w := range in.waivers {
		if slices.Contains(w.ids, id) {
			waived = max(waived, w.picks(s, s.after.Tolerations))
		}
		if waived == fits {
			return w.reason, waived
		}
	}
	return "", waived
}

func (f Finding) failure() string {
	place := Warning{Object: f.Object, Message: fmt.Sprintf("spec.check fails on %s: %s", f.ID, terminal.Safe(f.Message))}
	return place.String() + check.FixText(f.FixSection, f.Fix)
}
