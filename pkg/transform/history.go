package transform

import (
	"iter"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// history is what each rule made of one workload's scheduling, in order.
type history []step

// step holds only the stretch of the toleration list that a rule changed, since
// a whole list for each rule would take memory by the square of their number.
type step struct {
	rule *rule
	// front and back count the entries that stay at either end.
	front, back int
	// between is the scheduling, with the entries between those.
	between workload.Scheduling
}

// then adds a step. Before is what the last step left, or else the input.
func (h history) then(r *rule, before, after workload.Scheduling) history {
	s, old, list := step{rule: r, between: after}, before.Tolerations, after.Tolerations
	shorter := min(len(old), len(list))
	for s.front < shorter && old[s.front] == list[s.front] {
		s.front++
	}
	for s.front+s.back < shorter && old[len(old)-1-s.back] == list[len(list)-1-s.back] {
		s.back++
	}
	s.between.Tolerations = slices.Clone(list[s.front : len(list)-s.back])
	return append(h, s)
}

// replay yields each step's rule and result, which is valid until the next. Steps of
// one rule in a row, such as its `unpin` and its `runOn`, count as one.
func (h history) replay(input workload.Scheduling) iter.Seq2[*rule, workload.Scheduling] {
	return func(yield func(*rule, workload.Scheduling) bool) {
		list := slices.Clone(input.Tolerations)
		start := input
		for i, s := range h {
			list = slices.Replace(list, s.front, len(list)-s.back, s.between.Tolerations...)
			s.between.Tolerations = list
			if i+1 < len(h) && h[i+1].rule == s.rule || start.Same(s.between) {
				continue
			}
			start = s.between
			start.Tolerations = slices.Clone(list)
			if !yield(s.rule, s.between) {
				return
			}
		}
	}
}

// without takes entries out of every step, and drops the steps that then change nothing.
func (h history) without(input workload.Scheduling, drop func(toleration.Entry) bool) history {
	var kept history
	previous := input
	for r, after := range h.replay(input) {
		after.Tolerations = slices.DeleteFunc(slices.Clone(after.Tolerations), drop)
		if !previous.Same(after) {
			kept, previous = kept.then(r, previous, after), after
		}
	}
	return kept
}
