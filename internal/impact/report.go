// Package impact compares two states of workloads and nodes, and says what becomes of each workload.
package impact

import (
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// Outcome is the worst that happens to a workload.
type Outcome uint8

// The outcomes, worst first.
const (
	Deleted Outcome = iota
	Stranded
	Evicted
	Narrowed
	Widened
	Changed
	Added
	Removed
	Unchanged
)

// Outcomes names those that a Change can have, each at its number.
func Outcomes() []string {
	return []string{"deleted", "stranded", "evicted", "narrowed", "widened", "changed", "added", "removed"}
}

func (o Outcome) String() string { return append(Outcomes(), "unchanged")[o] }

// Report is what a change will do.
type Report struct {
	// Changes has the worst first, and else follows the input.
	Changes   []Change
	Unchanged int
	// RedundantRules names the rules that match workloads and change none.
	RedundantRules []string
	// Warnings are safe for a terminal.
	Warnings []string
	// PoolSizes counts the sites of each pool. It is nil without nodes.
	PoolSizes map[string]int
	// Imagined is set if the only node is the one that --taint stands for.
	Imagined bool
}

// Count returns the number of workloads with the outcome.
func (r *Report) Count(outcome Outcome) int {
	if outcome == Unchanged {
		return r.Unchanged
	}
	count := 0
	for i := range r.Changes {
		if r.Changes[i].Outcome == outcome {
			count++
		}
	}
	return count
}

// Change is what becomes of one workload.
type Change struct {
	Group, Kind, Namespace, Name string
	FieldPath, Part              string
	Outcome                      Outcome
	// Edit is nil if its scheduling stays, or it is removed.
	Edit *Edit
	// Shift is nil without nodes, or if they are not known. Changes share them.
	Shift     *Shift
	Evictions []Eviction
	// Gone is set if only the state before has it, whatever worse happens to it.
	Gone bool
	// OnEachNode is set for a DaemonSet, and for what runs like one.
	OnEachNode bool
	// Uncertain is set if its nodes are not known, or the Shift rests on something that cannot be seen.
	Uncertain bool
	// Crowded is its number of replicas, if each needs a node of its own and too few are left.
	Crowded int
}

// String gives its kind and name, safe for a terminal.
func (c Change) String() string {
	return workload.Object{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}.String()
}

// Eviction is a running Pod that must leave its node.
type Eviction struct {
	Pod     string
	Site    *placement.Site
	Seconds int64
}
