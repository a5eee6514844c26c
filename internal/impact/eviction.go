package impact

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// evictions returns the running Pods of a pair that must leave their nodes, or leave sooner than they would have.
func (c *comparer) evictions(p pair) []Eviction {
	var all []Eviction
	dropped, seen := c.dropped(p), map[string]bool{}
	for _, e := range p.running() {
		if seen[e.Name] {
			continue
		}
		seen[e.Name] = true
		site, pod := c.After.Site(e.Pod.NodeName), placement.PodOf(e.written, workload.Effective{Scheduling: e.written.Scheduling}, nil)
		if site == nil || pod == nil {
			c.unplacedPods = append(c.unplacedPods, e.String())
			continue
		}
		was, is := pod.StaysFor(c.Before.Sites[site.Index]), pod.StaysFor(site)
		switch {
		case dropped != nil && dropped[site.Index] && e.MadeBy("DaemonSet"):
			all = append(all, Eviction{e.Name, site, 0})
		case is != nil && (was == nil || *is < *was):
			all = append(all, Eviction{e.Name, site, *is})
		}
	}
	return all
}

// dropped marks, by their index, the sites from which a DaemonSet's controller now deletes its Pods. It may be nil.
func (c *comparer) dropped(p pair) []bool {
	if !p.isWhole() || p.after.pod == nil || !p.after.OnEachNode() || len(p.running()) == 0 {
		return nil
	}
	dropped := dropsFrom(c.shifts.after.Place(p.after.pod))
	if p.before.pod != nil {
		for i, already := range dropsFrom(c.shifts.before.Place(p.before.pod)) {
			dropped[i] = dropped[i] && !already
		}
	}
	return dropped
}

// dropsFrom follows the DaemonSet controller, which leaves a Pod on a node that only a NoSchedule taint would keep it off.
func dropsFrom(fit *placement.Fit) []bool {
	drops := make([]bool, len(fit.Cluster.Sites))
	for site, standing := range fit.Standings {
		drops[site.Index] = standing.Obstacle == placement.Demand
		if standing.Obstacle == placement.Taint && !standing.Uncertain {
			blocking, _ := fit.Blocking(site)
			drops[site.Index] = slices.ContainsFunc(blocking, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute })
		}
	}
	return drops
}
