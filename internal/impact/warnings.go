package impact

import (
	"slices"

	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// warnings returns those of the rules, and one for each kind of thing that the comparison cannot speak for.
func (c *comparer) warnings(pairs []pair) []string {
	var all, unreached []string
	for _, warning := range c.Plan.Warnings {
		all = append(all, warning.String())
	}
	for _, finding := range c.Plan.Findings {
		if finding.ID == check.UnknownWorkload {
			unreached = append(unreached, finding.Object.String())
		}
	}
	about := func(names []string, message string) {
		const mostNames = 3
		if names != nil {
			all = append(all, terminal.Abridge(names, mostNames, ", ")+": "+message)
		}
	}
	about(slices.Compact(unreached), "has pods or tolerations that are not compared, since no rule reaches them; `tolerate check` says where")
	about(c.unjudged, "counts as unchanged, but where its pods can run is not known; a dump with its running Pods would tell")
	if c.Before != c.After {
		about(c.unplacedPods, "runs on a node that is not among the nodes, so no eviction is predicted; take the nodes and the dump at one time")
	}
	about(c.uncompared, "is not compared, since one side has only its Pods; dump the DaemonSets too")
	about(splitByNamespace(pairs), "is both added and removed, since one side names no namespace; pass the release's with --namespace")
	return all
}

// splitByNamespace names the workloads that would have a pair, if a missing namespace stood for any.
func splitByNamespace(pairs []pair) []string {
	type side struct {
		identity
		isNew, hasNamespace bool
	}
	var names []string
	seen := map[side]bool{}
	for _, p := range pairs {
		if p.isWhole() {
			continue
		}
		u := p.latest()
		own := side{u.identity, p.before == nil, u.namespace != ""}
		own.namespace = ""
		seen[own] = true
		if seen[side{own.identity, !own.isNew, !own.hasNamespace}] {
			names = append(names, Change{Kind: u.kind, Name: u.name}.String())
		}
	}
	return names
}
