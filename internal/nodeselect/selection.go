// Package nodeselect holds Kubernetes' rules for node selectors and node affinity.
// No function changes a selection that it is given.
package nodeselect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// Selection is what pods ask of a node's labels. The zero value picks every node.
type Selection struct {
	Selector map[string]string
	Required *corev1.NodeSelector
	// Oversized is set if the node affinity is too large to be read.
	Oversized bool
}

// Key is the same for two selections that ask the same.
func (s Selection) Key() string {
	return fmt.Sprintf("%q %t %q %t", s.Selector, s.Required != nil, s.terms(), s.Oversized)
}

func (s Selection) terms() []corev1.NodeSelectorTerm {
	if s.Required == nil {
		return nil
	}
	return s.Required.NodeSelectorTerms
}

// Reads returns the labels of a node that the selection looks at, and whether it looks at its name.
func (s Selection) Reads() (labels []string, name bool) {
	labels = slices.Collect(maps.Keys(s.Selector))
	for _, term := range s.terms() {
		name = name || len(term.MatchFields) > 0
		for _, requirement := range term.MatchExpressions {
			labels = append(labels, requirement.Key)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels), name
}

// Demand is one thing that pods ask of a node, and the reason to give for a node that lacks it.
type Demand struct {
	Met    func(*corev1.Node) bool
	Reason string
}

// Demands splits the node selector by label, so that a reason can name the one that is missing.
func (s Selection) Demands() []Demand {
	var demands []Demand
	for _, label := range slices.Sorted(maps.Keys(s.Selector)) {
		value := s.Selector[label]
		demands = append(demands, Demand{matcher(map[string]string{label: value}, nil), terminal.Safe("node selector " + label + "=" + value)})
	}
	if s.Required != nil {
		affinity := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: s.Required}}
		demands = append(demands, Demand{matcher(nil, affinity), "node affinity " + terminal.Safe(describeAffinity(s.Required))})
	}
	if s.Oversized {
		demands = append(demands, Demand{func(*corev1.Node) bool { return false }, "node affinity too large to judge"})
	}
	return demands
}

func matcher(selector map[string]string, affinity *corev1.Affinity) func(*corev1.Node) bool {
	required := nodeaffinity.NewRequiredNodeAffinity(selector, affinity)
	return func(node *corev1.Node) bool {
		// As in the scheduler, a term that does not parse matches no node.
		matches, _ := required.Match(node)
		return matches
	}
}

func describeAffinity(selector *corev1.NodeSelector) string {
	const mostTerms, mostValues = 3, 4
	var terms []string
	for _, term := range selector.NodeSelectorTerms {
		var parts []string
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			part := requirement.Key + " " + string(requirement.Operator)
			if len(requirement.Values) > 0 {
				part += " (" + terminal.Abridge(requirement.Values, mostValues, ", ") + ")"
			}
			parts = append(parts, part)
		}
		if parts != nil {
			terms = append(terms, strings.Join(parts, " and "))
		}
	}
	if terms == nil {
		return "without terms"
	}
	return terminal.Abridge(terms, mostTerms, ", or ")
}
