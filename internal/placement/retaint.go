package placement

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// TaintChange is what `kubectl taint --overwrite` would do to some nodes.
type TaintChange struct {
	// Remove takes away the taints that its entries tolerate, before Add puts its own.
	Remove []toleration.Entry
	Add    []corev1.Taint
	// On picks the nodes, and is nil for all.
	On nodeselect.Conditions
}

// IsZero reports whether there is nothing to add or remove.
func (t TaintChange) IsZero() bool { return t.Add == nil && t.Remove == nil }

// Retainted returns the cluster after the change, with its sites in the same order, and warnings about what the change misses.
func (c *Cluster) Retainted(change TaintChange) (changed *Cluster, warnings []string, err error) {
	nodes := make([]Node, len(c.Sites))
	var had []corev1.Taint
	var partly []string
	picked := false
	for i, site := range c.Sites {
		nodes[i] = site.Node
		switch {
		case change.On != nil && !site.Has(change.On):
		// A NodePool gives its taints to all of its nodes.
		case site.Space != nil && !site.Space.Only(nodeselect.Selection{}, change.On):
			partly = append(partly, site.Name)
		default:
			picked, had, nodes[i].Taints = true, append(had, site.Taints...), change.apply(site.Taints)
		}
	}
	if !picked {
		return nil, nil, errors.New("picks no node, and no NodePool as a whole; mend it, as `kubectl get nodes -l SELECTOR` would take it")
	}
	if partly != nil {
		warnings = append(warnings, "--on picks only some of the nodes that "+terminal.Safe(terminal.Abridge(partly, 3, ", "))+" could make, so new nodes keep their taints")
	}
	for _, entry := range change.Remove {
		if !slices.ContainsFunc(had, entry.Tolerates) {
			warnings = append(warnings, fmt.Sprintf("--remove-taint: none of the nodes has %s", terminal.Safe(toleration.Format(entry.Toleration))))
		}
	}
	for _, taint := range change.Add {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule {
			warnings = append(warnings, fmt.Sprintf("--add-taint: %s keeps no pod off a node, so it shows in no outcome", terminal.Safe(taint.ToString())))
		}
	}
	changed = NewCluster(nodes, "")
	for i, site := range changed.Sites {
		site.Pool = c.Sites[i].Pool
	}
	return changed, warnings, nil
}

func (t TaintChange) apply(taints []corev1.Taint) []corev1.Taint {
	taints = slices.DeleteFunc(slices.Clone(taints), func(taint corev1.Taint) bool { return toleration.Tolerates(t.Remove, taint) })
	for _, added := range t.Add {
		taints = append(slices.DeleteFunc(taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&added) }), added)
	}
	return taints
}
