package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

func unschedulable(fit *placement.Fit) []fault {
	const mostReasons = 4
	if fit.Count(isCertainFit) > 0 {
		return nil
	}
	var assumed, lacking *placement.Site
	keptOff, unsure := map[string][]*placement.Site{}, false
	for site, standing := range fit.Standings {
		switch {
		case standing.Fits():
			assumed = cmp.Or(assumed, site)
		case standing.Obstacle == placement.Resource:
			lacking = cmp.Or(lacking, site)
		}
		keptOff[standing.Reason], unsure = append(keptOff[standing.Reason], site), unsure || standing.Uncertain
	}
	reasons := slices.SortedFunc(maps.Keys(keptOff), func(a, b string) int { return cmp.Or(len(keptOff[b])-len(keptOff[a]), cmp.Compare(a, b)) })
	why := "kept off " + terminal.Abridge(convert(reasons, func(reason string) string { return countSites(keptOff[reason]) + " by " + reason }), mostReasons, "; ")
	f := fault{message: "it cannot run on any node: " + why, unsure: unsure || lacking != nil}
	switch {
	case len(reasons) == 0:
		return found("there are no nodes to run it", Fix{advice: "give at least one node"})
	case assumed != nil:
		return []fault{onlyAssumed(fit, assumed)}
	case fit.RestsOnProfile():
		return []fault{{
			message: "it selects only nodes of Fargate, so it runs only if a Fargate profile picks it, which cannot be seen here",
			fix:     Fix{advice: "if one does, waive this finding; or else make one for its namespace, or let it select other nodes"}, unsure: true,
		}}
	case lacking != nil:
		f.message = "no node that it fits has " + terminal.Safe(strings.Join(fit.Resources, " and ")) + " now: " + why
	case fit.Cluster.Imagined:
		f.message = "it cannot run on the node: kept off by " + reasons[0]
	}
	if unsure {
		f.message += "; unless its operator, queue or RuntimeClass adds tolerations, which cannot be seen here"
	}
	if fit.Count(func(s placement.Standing) bool { return s.MayBeProfiled }) > 0 {
		f.message, f.unsure = f.message+"; unless such a profile picks it, which cannot be seen here", true
	}
	f.fix = wayIn(fit)
	if lacking != nil && f.fix.action == "" {
		f.fix.advice = "add such a node, or its device plugin; if an autoscaler makes them, that pool may be at zero"
	}
	return []fault{f}
}

// onlyAssumed is the fault of a pod that fits no better than it does this site.
func onlyAssumed(fit *placement.Fit, site *placement.Site) fault {
	_, taints := fit.Blocking(site)
	how := "for pods that request that resource, as EKS, GKE and AKS do"
	if slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return !fit.Requests(taint) }) {
		how = "for its next Pod as for those that run, whose template does not"
	}
	return fault{
		message: "it has a node only if the cluster tolerates " + strings.Join(toleration.FormatTaints(taints), ", ") + " " + how,
		fix:     Fix{action: add, entries: tolerationsFor(fit, site)}, unsure: true,
	}
}

// tolerationsFor returns what lets the pod onto a site in any cluster.
func tolerationsFor(fit *placement.Fit, site *placement.Site) []toleration.Entry {
	blocking, assumed := fit.Blocking(site)
	return convert(append(blocking, assumed...), func(taint corev1.Taint) toleration.Entry {
		if fit.Requests(taint) && slices.Contains(assumed, taint) {
			return toleration.For(taint)
		}
		return toleration.Exactly(taint)
	})
}

// countSites counts nodes, and names NodePools, which have no number.
func countSites(sites []*placement.Site) string {
	var parts []string
	pools := filter(sites, func(site *placement.Site) bool { return site.Space != nil })
	if nodes := len(sites) - len(pools); nodes > 0 {
		parts = append(parts, terminal.Count(nodes, "node"))
	}
	if pools != nil {
		parts = append(parts, terminal.Safe(terminal.Abridge(convert(pools, siteName), 2, ", ")))
	}
	return strings.Join(parts, " and ")
}

func siteName(site *placement.Site) string { return site.Name }

// opening is a node that only taints keep a pod off.
type opening struct {
	site     *placement.Site
	blocking []corev1.Taint
	purpose  purpose
}

func (o opening) String() string {
	if o.site.Pool != "" {
		return "the pool " + terminal.Safe(o.site.Pool)
	}
	return "nodes such as " + terminal.Safe(o.site.Name)
}

func (o opening) taints() string { return strings.Join(toleration.FormatTaints(o.blocking), ", ") }

// openings returns one for each list of taints and purpose, the best first. No toleration opens Fargate.
func openings(fit *placement.Fit) []opening {
	var all []opening
	seen := map[likeness]bool{}
	for site, standing := range fit.Standings {
		if standing.Obstacle != placement.Taint {
			continue
		}
		key := likenessOf(site)
		if seen[key] || key.fargate || slices.ContainsFunc(fit.Resources, site.Lacks) {
			continue
		}
		blocking, _ := fit.Blocking(site)
		all, seen[key] = append(all, opening{site, blocking, purposeOf(site, blocking, fit)}), true
	}
	slices.SortStableFunc(all, func(a, b opening) int {
		return cmp.Or(cmp.Compare(a.purpose, b.purpose), len(a.blocking)-len(b.blocking))
	})
	return all
}

// wayIn returns the tolerations that open the most ordinary nodes to the pod, and names the other choices.
func wayIn(fit *placement.Fit) Fix {
	const mostChoices = 3
	all := openings(fit)
	if fit.Cluster.Imagined && all != nil {
		return Fix{action: add, entries: tolerationsFor(fit, all[0].site)}
	}
	lasting := filter(all, func(o opening) bool { return !slices.ContainsFunc(o.blocking, isPassing) })
	choices := filter(lasting, func(o opening) bool { return !o.purpose.has(otherOS) })
	if choices == nil {
		return Fix{advice: noWayIn(fit, all)}
	}
	best := choices[0]
	fix := Fix{action: add, entries: tolerationsFor(fit, best.site), advice: "this opens " + best.String()}
	if best.purpose != general {
		fix.advice += ", set aside for " + best.purpose.String()
	}
	opened := func(o opening) bool {
		return !slices.ContainsFunc(o.blocking, func(taint corev1.Taint) bool { return !toleration.Tolerates(fix.entries, taint) })
	}
	if others := filter(choices, func(o opening) bool { return !opened(o) }); others != nil {
		fix.advice += "; or tolerate " + terminal.Abridge(convert(others, func(o opening) string { return o.taints() + " for " + o.String() }), mostChoices, "; ")
	}
	return fix
}

func linuxOnly() map[string]string {
	return map[string]string{corev1.LabelOSStable: string(corev1.Linux)}
}

func noWayIn(fit *placement.Fit, all []opening) string {
	for _, o := range all {
		if passing := filter(o.blocking, isPassing); passing != nil && !o.purpose.has(otherOS) {
			return fmt.Sprintf("uncordon, repair or replace a node such as %s, which has %s", terminal.Safe(o.site.Name), strings.Join(toleration.FormatTaints(passing), ", "))
		}
	}
	if all != nil {
		return "add a Linux node: tolerations would open only " + all[0].String() + ", which run Windows"
	}
	if fit.Count(func(s placement.Standing) bool { return s.Obstacle == placement.Taint }) > 0 && fit.Resources == nil {
		return "add other nodes: it selects only those of Fargate, which runs no DaemonSets, and no pod that a profile has not picked"
	}
	advice := "change its node selector, affinity, nodeName or OS, or label a node to suit; no toleration helps"
	for _, label := range nodeselect.HavingLabels(fit.Selection.Selector) {
		if !slices.ContainsFunc(fit.Cluster.Sites, func(site *placement.Site) bool { return site.Has(nodeselect.Conditions{label}) }) {
			return advice + ". " + terminal.Safe(missingLabel(fit.Cluster, label.Key, label.Values[0]))
		}
	}
	return advice
}

// missingLabel gives both causes, since the nodes cannot tell a mistaken label from a pool that is at zero.
func missingLabel(cluster *placement.Cluster, key, value string) string {
	const mostValues = 3
	values := map[string]bool{}
	for _, site := range cluster.Sites {
		if own, has := site.Labels[key]; has {
			values[strconv.Quote(own)] = true
		}
	}
	text := "No node has " + key + "=" + value
	if len(values) > 0 {
		text += ", only " + terminal.Abridge(slices.Sorted(maps.Keys(values)), mostValues, ", ")
	}
	return text + ". If the label is a mistake, a rule with `unpin: [" + key + "]` drops it. " +
		"Or a pool may be at zero: then give its NodePool, or a Node like those it makes, with the nodes"
}
