package impact

import (
	"cmp"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// Comparison is two states, and the run of the rules that made the second.
type Comparison struct {
	Old, New State
	// Before and After have the same sites in the same order. They are nil without nodes, and one cluster if no taint changes.
	Before, After *placement.Cluster
	Plan          *transform.Plan
	// Rules names all of the rules, as the plan does.
	Rules []string
	// Namespace is that of objects which name none.
	Namespace string
}

// place is where a workload was read.
type place struct {
	workload.Object
	path string
}

type comparer struct {
	Comparison
	shifts *shifts
	// planned holds the workloads that the rules have changed.
	planned map[place]transform.Workload
	// unplacedPods and unjudged name the running Pods and the workloads of which the nodes can say nothing.
	unplacedPods, unjudged []string
}

// pair is a workload in both states. It lacks one side if it is new, or gone.
type pair struct{ before, after *unit }

func (p pair) latest() *unit { return cmp.Or(p.after, p.before) }

func (p pair) running() []*entry {
	if p.before == nil || p.after == nil {
		return p.latest().running
	}
	return slices.Concat(p.before.running, p.after.running)
}

// Report compares the states.
func (comparison Comparison) Report() *Report {
	c := &comparer{Comparison: comparison, planned: map[place]transform.Workload{}}
	report, acted := &Report{}, slices.Clone(c.Plan.IdleRules)
	for planned := range c.Plan.All() {
		for _, step := range planned.Steps {
			c.planned[place{workload.Object(planned.Object), planned.FieldPath}] = planned
			if !slices.Contains(acted, step.Rule) {
				acted = append(acted, step.Rule)
			}
		}
	}
	report.RedundantRules = lacking(c.Rules, acted)
	if c.After != nil {
		c.shifts, report.PoolSizes = newShifts(c.Before, c.After), map[string]int{}
		for _, site := range c.After.Sites {
			report.PoolSizes[site.Pool]++
		}
	}
	pairs := pairUp(c.Old.units(c.Namespace), c.New.units(c.Namespace))
	for _, p := range pairs {
		change := c.change(p)
		switch {
		case change.Outcome != Unchanged:
			report.Changes = append(report.Changes, change)
		case change.Uncertain && c.Before != c.After:
			c.unjudged = append(c.unjudged, change.String())
			fallthrough
		case !p.latest().idle:
			report.Unchanged++
		}
	}
	slices.SortStableFunc(report.Changes, func(a, b Change) int { return cmp.Compare(a.Outcome, b.Outcome) })
	report.Warnings = c.warnings(pairs)
	return report
}

func pairUp(before, after []*unit) []pair {
	unpaired := make(map[identity]*unit, len(before))
	for _, u := range before {
		unpaired[u.identity] = u
	}
	pairs := make([]pair, 0, len(after))
	for _, u := range after {
		pairs = append(pairs, pair{unpaired[u.identity], u})
		delete(unpaired, u.identity)
	}
	for _, u := range before {
		if unpaired[u.identity] != nil {
			pairs = append(pairs, pair{before: u})
		}
	}
	return pairs
}

func (c *comparer) change(p pair) Change {
	u := p.latest()
	change := Change{Group: u.group, Kind: u.kind, Namespace: u.namespace, Name: u.name, FieldPath: u.path, Outcome: Unchanged, OnEachNode: u.onEachNode()}
	if !u.standsIn {
		change.Part = u.Part()
	}
	if p.after != nil {
		change.Edit = editOf(p.before, u, c.planned[place{u.written.Object, u.written.Path.String()}])
	}
	switch {
	case p.before != nil && p.after != nil && change.Edit != nil:
		change.Outcome = Changed
	case u.idle:
	case p.before == nil:
		change.Outcome = Added
	case p.after == nil:
		change.Outcome = Removed
	}
	if c.After == nil {
		return change
	}
	c.place(p, &change)
	if c.After.Imagined {
		return change
	}
	change.Evictions = c.evictions(p)
	switch {
	case change.Evictions != nil && u.isBare():
		change.Outcome, change.Shift = Deleted, &Shift{Lost: []*placement.Site{change.Evictions[0].Site}}
	case change.Evictions != nil:
		change.Outcome = min(change.Outcome, Evicted)
	}
	return change
}

// place adds what becomes of the pair's nodes.
func (c *comparer) place(p pair, change *Change) {
	u := p.latest()
	var before, after *placement.Pod
	if p.before != nil {
		before = p.before.pod
	}
	if p.after != nil {
		after = p.after.pod
	}
	made := u.made
	if p.before != nil && made == nil {
		made = p.before.made
	}
	switch {
	// What an operator has made says more than its resource does, unless that changes.
	case change.Outcome == Unchanged && made != nil && (u.standsIn || !u.Row.BuiltIn):
		for _, pod := range made {
			if shift := c.shifts.between(pod, pod); change.Shift == nil || shift.outcome < change.Shift.outcome {
				change.Shift = shift
			}
		}
	case p.before != nil && before == nil || p.after != nil && after == nil:
		change.Uncertain = u.makesPods()
		return
	default:
		change.Shift = c.shifts.between(before, after)
	}
	change.Uncertain = change.Shift.uncertain
	switch outcome := change.Shift.outcome; {
	case p.after == nil:
	case p.before != nil, outcome == Stranded && !change.OnEachNode:
		change.Outcome = min(change.Outcome, outcome)
	}
	if p.after != nil && change.Outcome != Stranded && !c.After.Imagined && !change.Shift.hasRoomFor(u.Pod.Apart) {
		change.Crowded = u.Pod.Apart
	}
}
