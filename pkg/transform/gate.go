package transform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/placement"
)

// gate is one spec.check, in one cluster or none.
type gate struct {
	check.Gate
	cluster *placement.Cluster
	exclude anyOf
	expect  []expectation
}

// expectation picks workloads as a rule without actions.
type expectation struct {
	rule
	where []check.Expectation
}

type waiver struct {
	rule
	ids    []string
	reason string
}

func (t *Transformer) inspects() bool { return t.options.Findings || len(t.gates) > 0 }

// clusters reads each list of node files once.
type clusters struct {
	Options
	read map[string]*placement.Cluster
}

func (c clusters) of(paths []string) (*placement.Cluster, error) {
	key := fmt.Sprintf("%q", paths)
	switch {
	case paths == nil || c.read[key] != nil:
		return c.read[key], nil
	case c.ReadNodes == nil:
		return nil, errors.New("this caller cannot read files; it must set Options.ReadNodes")
	}
	files, err := c.ReadNodes(paths)
	if err != nil {
		return nil, err
	}
	nodes, err := placement.ReadNodes(files)
	if err != nil {
		return nil, err
	}
	c.read[key] = placement.NewCluster(nodes, c.GroupBy)
	return c.read[key], nil
}

func (t *Transformer) compileGates(sources []functionconfig.Check) error {
	all := clusters{t.options, map[string]*placement.Cluster{}}
	given, err := all.of(t.options.NodeFiles)
	if err != nil {
		return fmt.Errorf("--nodes: %w", err)
	}
	if given == nil && t.options.Nodes != nil {
		nodes := make([]placement.Node, len(t.options.Nodes))
		for i, node := range t.options.Nodes {
			nodes[i] = placement.NodeOf(node)
		}
		given = placement.NewCluster(nodes, t.options.GroupBy)
	}
	for _, source := range sources {
		if err := t.compileGate(source, all, given); err != nil {
			return fmt.Errorf("spec.check: %w", err)
		}
	}
	t.shown = cmp.Or(given, placement.TaintedNode(t.options.Taints))
	for _, g := range slices.Backward(t.gates) {
		t.shown = cmp.Or(t.shown, g.cluster)
	}
	return nil
}

// compileGate takes the caller's nodes for an `expect` that has none of its own.
func (t *Transformer) compileGate(source functionconfig.Check, all clusters, given *placement.Cluster) error {
	var g gate
	var errs [2]error
	g.Gate, errs[0] = check.ParseGate(source.FailOn)
	g.exclude, errs[1] = t.compileSelectors(source.Exclude)
	nodes, err := all.of(source.Nodes)
	if err != nil {
		return fmt.Errorf("nodes: %w", err)
	}
	if source.Expect != nil {
		nodes = cmp.Or(nodes, given)
		if nodes == nil {
			return errors.New("`expect` needs nodes; name their file in `nodes`, or pass it with --nodes")
		}
	}
	if tainted := placement.TaintedNode(source.Taints); tainted != nil || nodes == nil {
		t.gates = append(t.gates, gate{Gate: g.Gate, cluster: tainted, exclude: g.exclude})
	}
	failures := errs[:]
	for _, expected := range source.Expect {
		compiled, err := t.compileExpectation(expected)
		g.expect, failures = append(g.expect, compiled), append(failures, err)
	}
	for _, waived := range source.Waive {
		picker, err := t.compileRule(functionconfig.Rule{Match: waived.Match, Exclude: waived.Exclude})
		t.waivers, failures = append(t.waivers, waiver{picker, waived.IDs, cmp.Or(waived.Reason, "no reason was given")}), append(failures, err)
	}
	if nodes != nil {
		g.cluster = nodes
		t.gates = append(t.gates, g)
	}
	return errors.Join(failures...)
}

func (t *Transformer) compileExpectation(source functionconfig.Expectation) (expectation, error) {
	picker, err := t.compileRule(functionconfig.Rule{Source: source.Source, Match: source.Match, Exclude: source.Exclude, IfNoMatch: source.IfNoMatch})
	e := expectation{rule: picker}
	for _, where := range []check.Expectation{{Text: source.OnlyOn}, {Text: source.OnAll, OnAll: true}} {
		if where.Text != "" && err == nil {
			where.Nodes, err = nodeselect.ParseConditions(where.Text)
			e.where = append(e.where, where)
		}
	}
	return e, err
}
