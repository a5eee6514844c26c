package workload

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
)

// joining says how an operator lays one scheduling over a base. Without a flag
// for it, a field that holds anything takes the place of the base's.
type joining uint8

const (
	joinList joining = 1 << iota
	joinSelector
	baseSelectorWins
	joinAffinity
	joinFirstTerms
	// hideBase takes nothing from the base, even for a field that is empty.
	hideBase
)

func parseJoining(words []string) joining {
	var j joining
	for _, word := range words {
		j |= 1 << mustFind(word, "join-list", "join-selector", "base-selector-wins", "join-affinity", "join-first-terms", "hide")
	}
	return j
}

func (j joining) has(flags joining) bool { return j&flags != 0 }

func (s Scheduling) hasList() bool { return len(s.Tolerations) > 0 || s.Malformed != "" }

// takesList reports whether the base's list counts.
func (j joining) takesList(own Scheduling) bool {
	return !j.has(hideBase) && (j.has(joinList) || !own.hasList())
}

func (j joining) over(own, base Scheduling) Scheduling {
	if j.takesList(own) {
		own.Tolerations, own.Malformed = slices.Concat(base.Tolerations, own.Tolerations), cmp.Or(own.Malformed, base.Malformed)
	}
	if !j.has(hideBase) {
		own.Selection.Selector, own.Selection.Required = j.selector(own.Selection.Selector, base.Selection.Selector), j.required(own.Selection, base.Selection)
		own.Selection.Malformed = cmp.Or(own.Selection.Malformed, base.Selection.Malformed)
	}
	return own
}

func (j joining) selector(own, base map[string]string) map[string]string {
	switch {
	case len(own) == 0:
		return base
	case !j.has(joinSelector | baseSelectorWins):
		return own
	case j.has(baseSelectorWins):
		own, base = base, own
	}
	joined := maps.Collect(maps.All(base))
	maps.Copy(joined, own)
	return joined
}

func (j joining) required(own, base nodeselect.Selection) *corev1.NodeSelector {
	switch {
	case !j.has(joinAffinity|joinFirstTerms) && own.HasAffinity():
		return own.Required
	case len(own.Terms()) == 0 || len(base.Terms()) == 0:
		return cmp.Or(own.Required, base.Required)
	case j.has(joinFirstTerms):
		return &corev1.NodeSelector{NodeSelectorTerms: slices.Concat(both(own.Terms()[:1], base.Terms()[:1]), own.Terms()[1:])}
	}
	return &corev1.NodeSelector{NodeSelectorTerms: both(own.Terms(), base.Terms())}
}

// both returns the terms for nodes that meet one of each list.
func both(some, others []corev1.NodeSelectorTerm) []corev1.NodeSelectorTerm {
	var terms []corev1.NodeSelectorTerm
	for _, one := range some {
		for _, other := range others {
			terms = append(terms, corev1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(other.MatchExpressions, one.MatchExpressions), MatchFields: slices.Concat(other.MatchFields, one.MatchFields),
			})
		}
	}
	return terms
}

// either returns a selection that picks the nodes that any of them picks.
func either(selections []nodeselect.Selection) nodeselect.Selection {
	var terms []corev1.NodeSelectorTerm
	for _, s := range selections {
		labels := []corev1.NodeSelectorTerm{{MatchExpressions: nodeselect.HavingLabels(s.Selector)}}
		switch {
		case s.Required != nil:
			terms = append(terms, both(s.Terms(), labels)...)
		case len(s.Selector) > 0:
			terms = append(terms, labels...)
		default:
			return nodeselect.Selection{}
		}
	}
	return nodeselect.Selection{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}
