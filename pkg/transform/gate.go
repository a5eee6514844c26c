package transform

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// gate is one spec.check.
type gate struct {
	check.Gate
	taints  []corev1.Taint
	exclude anyOf
}

func (t *Transformer) compileGate(source functionconfig.Check) (gate, error) {
	fails, badWord := check.ParseGate(source.FailOn)
	exclude, badSelector := t.compileSelectors(source.Exclude)
	return gate{fails, source.Taints, exclude}, cmp.Or(badWord, badSelector)
}

func (t *Transformer) inspects() bool { return t.options.Findings || len(t.gates) > 0 }

// inspection is the material for findings, which differ only by cluster.
type inspection struct {
	subjects  []*subject
	checked   []check.Subject
	ofObjects []objectFinding
}

// inspect fills in the plan's findings and placements, and returns a message
// for each finding that fails a spec.check.
func (t *Transformer) inspect(plan *Plan, documents []*Document) (failures []string, err error) {
	in := inspection{subjects: plan.subjects, checked: make([]check.Subject, len(plan.subjects))}
	for i, s := range plan.subjects {
		in.checked[i] = check.Subject{Workload: &s.Workload, Scheduling: s.after}
	}
	for _, document := range documents {
		in.ofObjects = append(in.ofObjects, document.findings...)
	}
	shownTaints := t.shownTaints()
	cluster := placement.TaintedNode(shownTaints)
	if t.options.Nodes != nil {
		cluster = placement.NewCluster(t.options.Nodes)
	}
	shown := check.Run(in.checked, cluster)
	plan.fits = shown.Fits
	for _, group := range shown.Groups {
		plan.NodeGroups = append(plan.NodeGroups, NodeGroup(group))
	}
	plan.Findings, err = in.findings(shown, t.gates)
	if err != nil {
		return nil, err
	}
	places := make(map[Finding]int, len(plan.Findings))
	for i, finding := range plan.Findings {
		places[finding] = i
	}
	for _, g := range t.gates {
		result := shown
		if t.options.Nodes != nil || !slices.Equal(g.taints, shownTaints) {
			result = check.Run(in.checked, placement.TaintedNode(g.taints))
		}
		findings, err := in.findings(result, []gate{g})
		if err != nil {
			return nil, err
		}
		for _, finding := range findings {
			if !g.Fails(finding.ID, string(finding.Severity)) {
				continue
			}
			if _, ok := places[finding]; !ok {
				places[finding], plan.Findings = len(plan.Findings), append(plan.Findings, finding)
			}
			if fatal := &plan.Findings[places[finding]].Fatal; !*fatal {
				*fatal, failures = true, append(failures, finding.failure())
			}
		}
	}
	return failures, nil
}

// shownTaints is the caller's taints, or else those of the last spec.check that has any.
func (t *Transformer) shownTaints() []corev1.Taint {
	taints := t.options.Taints
	for _, g := range slices.Backward(t.gates) {
		if len(taints) == 0 {
			taints = g.taints
		}
	}
	return taints
}

// findings leaves out those whose workload every one of the gates excludes.
func (in inspection) findings(result check.Result, gates []gate) ([]Finding, error) {
	var findings []Finding
	consider := func(found check.Finding, s *subject) error {
		excluded := misses
		for i, g := range gates {
			if verdict := g.exclude.judge(s, s.after.Tolerations); i == 0 || verdict < excluded {
				excluded = verdict
			}
		}
		switch excluded {
		case needsNamespace:
			return errNoNamespace(s, "spec.check.exclude")
		case misses:
			findings = append(findings, Finding{
				ID: found.ID, Severity: Severity(found.Severity), Object: Object(found.Object),
				FieldPath: found.Path.String(), Part: s.Part(), Message: found.Message, Fix: found.Fix.String(), FixSection: found.Fix.Section(),
			})
		case fits:
		}
		return nil
	}
	for _, found := range result.Findings {
		if err := consider(found, in.subjects[found.Subject]); err != nil {
			return nil, err
		}
	}
	for _, found := range in.ofObjects {
		if err := consider(found.Finding, found.object); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

func (f Finding) failure() string {
	place := Warning{Object: f.Object, Message: fmt.Sprintf("spec.check fails on %s: %s", f.ID, terminal.Safe(f.Message))}
	return place.String() + check.FixText(f.FixSection, f.Fix)
}
