package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// faults returns what goes wrong when the pods meet the nodes.
func (c placed) faults(p *pods) []fault {
	faults, done := c.faultsOf[p]
	if done {
		return faults
	}
	switch {
	case !slices.ContainsFunc(p.row, func(at Placement) bool { return at.Fits }):
		faults = []fault{{unschedulable, c.whyNowhere(p), c.wayIn(p)}}
	case slices.ContainsFunc(p.row, func(at Placement) bool { return at.EvictedAfter != nil }):
		faults = []fault{c.eviction(p)}
	}
	c.faultsOf[p] = faults
	return faults
}

func (c placed) whyNowhere(p *pods) string {
	const mostReasons = 4
	switch {
	case len(c.nodes) == 0:
		return "there are no nodes to run it"
	case c.imagined:
		return "it cannot run on the node: kept off by " + p.row[0].Reason
	}
	counts := map[string]int{}
	for i, at := range p.row {
		counts[at.Reason] += len(c.groups[i].Names)
	}
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s by %s", countNodes(counts[reason]), reason)
	}
	return "it cannot run on any node: kept off " + abridge(reasons, mostReasons, "; ")
}

func countNodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}

// wayIn returns the fewest tolerations that open a node to the pods.
func (c placed) wayIn(p *pods) fix {
	if len(c.nodes) == 0 {
		return fix{advice: "give at least one node"}
	}
	way := fix{advice: "change its node selector, affinity or nodeName, or label a node to suit; no toleration helps"}
	tried := make([]bool, len(c.taintSets))
	for _, node := range c.nodes {
		if tried[node.taintSet] || p.unmet(node) != "" {
			continue
		}
		tried[node.taintSet] = true
		blocking := filter(c.taintSets[node.taintSet], func(taint corev1.Taint) bool {
			return p.heeds(&taint) && !toleration.Tolerates(p.list, taint)
		})
		if passing := filter(blocking, isPassing); passing != nil && !c.imagined {
			if way.action == "" {
				way.advice = fmt.Sprintf("uncordon or repair a node such as %s, which has %s",
					terminal.Safe(node.Name), strings.Join(formatTaints(passing), ", "))
			}
		} else if way.action == "" || len(blocking) < len(way.entries) {
			way = fix{action: "add"}
			if len(c.taintSets) > 1 {
				way.advice = "this opens nodes such as " + terminal.Safe(node.Name)
			}
			for _, taint := range blocking {
				way.entries = append(way.entries, tolerating(taint))
			}
		}
	}
	return way
}

// isPassing reports whether the taint marks a node that is not ready for work or
// is going away. Tolerating it would not be a cure.
func isPassing(taint corev1.Taint) bool {
	return strings.HasSuffix(taint.Key, "/agent-not-ready") || slices.Contains([]string{
		corev1.TaintNodeUnschedulable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeOutOfService,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable,
		"node.cloudprovider.kubernetes.io/shutdown", "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/unregistered",
	}, taint.Key)
}

// eviction describes the nodes that take the pods and then evict them.
func (c placed) eviction(p *pods) fault {
	const mostTaints = 3
	judge := c.judge(p)
	var names []string
	var taints []corev1.Taint
	for _, node := range c.nodes {
		if !judge(node).timed {
			continue
		}
		names = append(names, terminal.Safe(node.Name))
		for _, taint := range c.taintSets[node.taintSet] {
			if !slices.Contains(taints, taint) && toleration.EvictedAfter(p.list, taint) != nil {
				taints = append(taints, taint)
			}
		}
	}
	slices.SortStableFunc(taints, func(a, b corev1.Taint) int {
		return cmp.Compare(*toleration.EvictedAfter(p.list, a), *toleration.EvictedAfter(p.list, b))
	})
	cure := fix{action: "add"}
	causes := formatTaints(taints)
	for i, taint := range taints {
		causes[i] = fmt.Sprintf("after %d seconds by %s", *toleration.EvictedAfter(p.list, taint), causes[i])
		if entry := retimed(p.list, taint, nil); !slices.ContainsFunc(cure.entries, entry.SameIdentity) {
			cure.entries = append(cure.entries, entry)
		}
	}
	where := "the node"
	if !c.imagined {
		where = fmt.Sprintf("%s (%s)", countNodes(len(names)), abridge(names, 2, ", "))
	}
	return fault{evicted, fmt.Sprintf("it can be scheduled onto %s, and is then evicted %s", where, abridge(causes, mostTaints, "; ")), cure}
}
