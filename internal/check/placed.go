package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// sitesWhere returns the sites on which the pod's standing passes a test.
func sitesWhere(fit *placement.Fit, test func(placement.Standing) bool) []*placement.Site {
	var sites []*placement.Site
	for site, standing := range fit.Standings {
		if test(standing) {
			sites = append(sites, site)
		}
	}
	return sites
}

func describeSites(sites []*placement.Site) string {
	var parts []string
	if nodes := filter(sites, func(site *placement.Site) bool { return site.Space == nil }); nodes != nil {
		parts = append(parts, fmt.Sprintf("%s (%s)", countSites(nodes), terminal.Safe(terminal.Abridge(convert(nodes, siteName), 2, ", "))))
	}
	if pools := filter(sites, func(site *placement.Site) bool { return site.Space != nil }); pools != nil {
		parts = append(parts, countSites(pools))
	}
	return strings.Join(parts, " and ")
}

func evictedOnceScheduled(fit *placement.Fit) []fault {
	sites := sitesWhere(fit, func(s placement.Standing) bool { return s.Timed })
	if sites == nil {
		return nil
	}
	where := "the node"
	if !fit.Cluster.Imagined {
		where = describeSites(sites)
	}
	return eviction(fit.Pod, sites, "it can be scheduled onto "+where+", and is then evicted ")
}

func evictedWhereItRuns(t trial) []fault {
	cluster := t.result.cluster
	if cluster == nil || t.pod == nil || !t.pod.Running {
		return nil
	}
	site := cluster.Site(t.pod.NodeName)
	if site == nil || t.pod.StaysFor(site) == nil {
		return nil
	}
	return eviction(t.pod, []*placement.Site{site}, "it runs on "+terminal.Safe(site.Name)+", and is evicted ")
}

func eviction(pod *placement.Pod, sites []*placement.Site, opening string) []fault {
	const mostTaints = 3
	var taints []corev1.Taint
	for _, site := range sites {
		taints = append(taints, filter(site.Taints, func(taint corev1.Taint) bool {
			return !slices.Contains(taints, taint) && toleration.EvictedAfter(pod.Tolerations, taint) != nil
		})...)
	}
	after := func(taint corev1.Taint) int64 { return *toleration.EvictedAfter(pod.Tolerations, taint) }
	slices.SortStableFunc(taints, func(a, b corev1.Taint) int { return cmp.Compare(after(a), after(b)) })
	cure, causes := Fix{action: add}, toleration.FormatTaints(taints)
	for i, taint := range taints {
		causes[i] = fmt.Sprintf("after %d seconds by %s", after(taint), causes[i])
		if entry := retimed(pod.Tolerations, taint, nil); !slices.ContainsFunc(cure.entries, entry.SameIdentity) {
			cure.entries = append(cure.entries, entry)
		}
	}
	if passing := filter(taints, isPassing); passing != nil {
		cure = Fix{advice: "repair or remove the nodes that have " + strings.Join(toleration.FormatTaints(passing), ", ") + "; staying on them would be no cure"}
	}
	return found(opening+terminal.Abridge(causes, mostTaints, "; "), cure)
}

func wrongOS(t trial) []fault {
	if t.fit == nil || t.pod.NamesOS() || !t.fit.Cluster.HasWindows {
		return nil
	}
	sites := sitesWhere(t.fit, placement.Standing.Fits)
	running := func(os corev1.OSName) []*placement.Site {
		wanted := nodeselect.HavingLabels(map[string]string{corev1.LabelOSStable: string(os)})
		return filter(sites, func(site *placement.Site) bool {
			return site.OS() == string(os) || site.Space != nil && site.Has(wanted)
		})
	}
	windows := running(corev1.Windows)
	if windows == nil || running(corev1.Linux) == nil {
		return nil
	}
	fix := t.selecting(linuxOnly())
	fix.advice = cmp.Or(fix.advice, "write windows instead if its images are for Windows")
	return found("it names no OS, and fits both Linux nodes and Windows ones: "+describeSites(windows), fix)
}

func tooFewNodes(t trial) []fault {
	replicas := t.Workload.Pod.Apart
	if t.fit == nil || replicas < 2 || t.fit.Cluster.Imagined {
		return nil
	}
	sites := sitesWhere(t.fit, placement.Standing.Fits)
	if sites == nil || len(sites) >= replicas || slices.ContainsFunc(sites, func(site *placement.Site) bool { return site.Space != nil }) {
		return nil
	}
	return found(fmt.Sprintf("its anti-affinity allows one of its %d replicas on a node, and it fits only %s, so %d will stay Pending", replicas, describeSites(sites), replicas-len(sites)),
		Fix{advice: "add nodes, let it onto another pool, or lower its replicas"})
}

// daemonGap leaves out the nodes that could not run the pod anyway.
func daemonGap(t trial) []fault {
	if t.fit == nil || !t.Workload.OnEachNode() || t.fit.Cluster.Imagined || sitesWhere(t.fit, placement.Standing.Fits) == nil {
		return nil
	}
	var taints []corev1.Taint
	sites := filter(sitesWhere(t.fit, func(s placement.Standing) bool { return s.Obstacle == placement.Taint }), func(site *placement.Site) bool {
		blocking, _ := t.pod.Blocking(site)
		virtual := slices.ContainsFunc(blocking, func(taint corev1.Taint) bool {
			return taint.Value == "fargate" || strings.HasPrefix(taint.Key, "virtual-kubelet")
		})
		if slices.ContainsFunc(blocking, isPassing) || virtual || purposeOf(site, blocking, t.pod) == otherOS {
			return false
		}
		taints = append(taints, filter(blocking, func(taint corev1.Taint) bool { return !slices.Contains(taints, taint) })...)
		return true
	})
	if sites == nil {
		return nil
	}
	return found("it selects "+describeSites(sites)+", but is kept off by "+terminal.Abridge(toleration.FormatTaints(taints), 3, ", "),
		Fix{action: add, entries: convert(taints, toleration.Exactly), advice: "only if it should run there"})
}
