package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

func unschedulable(fit *placement.Fit) []fault {
	const mostReasons = 4
	switch {
	case slices.ContainsFunc(fit.Row, func(at placement.Placement) bool { return at.Fits }):
		return nil
	case len(fit.Row) == 0:
		return found("there are no nodes to run it", Fix{advice: "give at least one node"})
	case fit.Cluster.Imagined:
		return found("it cannot run on the node: kept off by "+fit.Row[0].Reason, wayIn(fit))
	}
	counts := map[string]int{}
	for i, at := range fit.Row {
		counts[at.Reason] += len(fit.Groups[i].Names)
	}
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, reason := range reasons {
		reasons[i] = terminal.Count(counts[reason], "node") + " by " + reason
	}
	return found("it cannot run on any node: kept off "+terminal.Abridge(reasons, mostReasons, "; "), wayIn(fit))
}

// wayIn returns the fewest tolerations that open a node to the pod.
func wayIn(fit *placement.Fit) Fix {
	way := Fix{advice: "change its node selector, affinity or nodeName, or label a node to suit; no toleration helps"}
	openings, uniform := fit.Openings()
	for _, opening := range openings {
		passing := filter(opening.Blocking, isPassing)
		switch {
		case passing != nil && !fit.Cluster.Imagined:
			if way.action == "" {
				way.advice = fmt.Sprintf("uncordon or repair a node such as %s, which has %s",
					terminal.Safe(opening.Node), strings.Join(toleration.FormatTaints(passing), ", "))
			}
		case way.action == "" || len(opening.Blocking) < len(way.entries):
			way = Fix{action: add, entries: convert(opening.Blocking, toleration.Exactly)}
			if !uniform {
				way.advice = "this opens nodes such as " + terminal.Safe(opening.Node)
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

func evicted(fit *placement.Fit) []fault {
	const mostTaints = 3
	if !slices.ContainsFunc(fit.Row, func(at placement.Placement) bool { return at.EvictedAfter != nil }) {
		return nil
	}
	nodes, taints := fit.Evictions()
	after := func(taint corev1.Taint) int64 { return *toleration.EvictedAfter(fit.Tolerations, taint) }
	slices.SortStableFunc(taints, func(a, b corev1.Taint) int { return cmp.Compare(after(a), after(b)) })
	cure, causes := Fix{action: add}, toleration.FormatTaints(taints)
	for i, taint := range taints {
		causes[i] = fmt.Sprintf("after %d seconds by %s", after(taint), causes[i])
		if entry := retimed(fit.Tolerations, taint, nil); !slices.ContainsFunc(cure.entries, entry.SameIdentity) {
			cure.entries = append(cure.entries, entry)
		}
	}
	where := "the node"
	if !fit.Cluster.Imagined {
		where = fmt.Sprintf("%s (%s)", terminal.Count(len(nodes), "node"), terminal.Safe(terminal.Abridge(nodes, 2, ", ")))
	}
	return found(fmt.Sprintf("it can be scheduled onto %s, and is then evicted %s", where, terminal.Abridge(causes, mostTaints, "; ")), cure)
}
