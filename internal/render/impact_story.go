package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/impact"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// story is a change in words, without the workload's name. It can be a map's key, so its lists have an item a line.
type story struct {
	outcome           impact.Outcome
	pods, nodes       string
	gone, come, rules string
}

// teller puts changes into words, for the terminal and for Markdown.
type teller struct {
	poolSizes map[string]int
	imagined  bool
	// quote makes a user's text safe, and leaves no line break in it.
	quote  func(string) string
	shifts map[*impact.Shift]string
}

func newTeller(report *impact.Report, quote func(string) string) teller {
	return teller{report.PoolSizes, report.Imagined, quote, map[*impact.Shift]string{}}
}

func (t teller) name(change impact.Change) string {
	name := t.quote(strings.TrimSpace(change.String() + " " + change.Part))
	if change.Evictions != nil && change.Outcome != impact.Deleted {
		name += " (" + terminal.Count(len(change.Evictions), "Pod") + ")"
	}
	return name
}

func (t teller) tell(change impact.Change) story {
	s := story{outcome: change.Outcome, pods: t.pods(change), nodes: t.nodes(change)}
	if edit := change.Edit; edit != nil {
		s.gone, s.come, s.rules = t.list(edit.Gone), t.list(edit.Come), t.list(edit.Rules)
		if s.gone == "" && s.come == "" {
			s.come = "the same entries, in another order or with other details; -o json has them"
		}
	}
	return s
}

func (t teller) list(items []string) string {
	const mostItems = 12
	return t.abridge(items, mostItems, "\n")
}

func (t teller) abridge(items []string, most int, separator string) string {
	quoted := slices.Clone(items)
	for i := range min(len(items), most) {
		quoted[i] = t.quote(items[i])
	}
	return terminal.Abridge(quoted, most, separator)
}

func (t teller) pods(change impact.Change) string {
	var parts []string
	if change.Evictions != nil {
		parts = append(parts, t.evictions(change.Evictions))
	}
	switch {
	case change.Outcome == impact.Deleted:
		parts = append(parts, "nothing brings it back")
	case change.Gone && change.Outcome != impact.Removed:
		parts = append(parts, "the workload is removed too")
	case change.Outcome == impact.Stranded && change.OnEachNode:
		parts = append(parts, "no new ones are made")
	case change.Outcome == impact.Stranded:
		parts = append(parts, "new ones stay Pending")
	case change.Crowded > 0:
		parts = append(parts, fmt.Sprintf("some stay Pending, as each of its %d replicas needs a node of its own", change.Crowded))
	}
	endsForGood := change.Outcome == impact.Deleted || change.Outcome == impact.Stranded && change.OnEachNode
	if change.Edit != nil && change.Edit.Rollout != impact.NoRollout && !endsForGood {
		parts = append(parts, map[impact.Rollout]string{
			impact.Restart:    "they restart",
			impact.ByOperator: "its operator is likely to restart them",
			impact.OnReplace:  "no restart: they change as they are replaced",
			impact.NextRun:    "no restart: it applies from the next run",
			impact.Recreate:   "no restart: the object may have to be deleted and made anew",
		}[change.Edit.Rollout])
	}
	return strings.Join(parts, "; ")
}

func (t teller) evictions(evictions []impact.Eviction) string {
	var seconds []int64
	var sites []*placement.Site
	for _, eviction := range evictions {
		seconds, sites = append(seconds, eviction.Seconds), append(sites, eviction.Site)
	}
	when := "now"
	switch first, last := slices.Min(seconds), slices.Max(seconds); {
	case first != last:
		when = fmt.Sprintf("after %d to %d seconds", first, last)
	case first > 0:
		when = "after " + terminal.Count(int(first), "second")
	}
	if !slices.ContainsFunc(sites, func(site *placement.Site) bool { return site.Pool == "" }) {
		var pools []string
		for _, site := range sites {
			pools = append(pools, site.Pool)
		}
		slices.Sort(pools)
		return "evicted " + when + " from " + t.abridge(slices.Compact(pools), mostPools, ", ")
	}
	return "evicted " + when
}

func (t teller) nodes(change impact.Change) string {
	switch {
	case change.Outcome == impact.Deleted, change.Gone:
		return ""
	case change.Shift == nil && change.Uncertain:
		return "not known"
	case change.Shift == nil:
		return ""
	}
	if _, known := t.shifts[change.Shift]; !known {
		t.shifts[change.Shift] = t.shift(change.Shift)
	}
	if change.Uncertain {
		return t.shifts[change.Shift] + " (not certain)"
	}
	return t.shifts[change.Shift]
}

func (t teller) shift(shift *impact.Shift) string {
	const mostReasons = 2
	var parts []string
	say := func(verb string, sites []*placement.Site) {
		if sites != nil {
			parts = append(parts, verb+" "+t.sites(sites))
		}
	}
	say("loses", shift.Lost)
	say("gains", shift.Gained)
	say("keeps", shift.Kept)
	say("can stay only "+terminal.Count(int(shift.Seconds), "second")+" on", shift.Shortened)
	say("can stay longer on", shift.Lengthened)
	switch {
	case shift.Kept != nil || shift.Gained != nil:
	case len(shift.Reasons) == 0:
		parts = append(parts, "has none for new pods, as before")
	default:
		parts = append(parts, "has none, because of "+t.abridge(shift.Reasons, mostReasons, ", "))
	}
	return strings.Join(parts, "; ")
}

const mostPools = 4

// sites names whole pools, counts the nodes of others, and names only those that are in none.
func (t teller) sites(sites []*placement.Site) string {
	const mostNames = 3
	if t.imagined {
		return "the tainted node"
	}
	var pools, parts []string
	names := map[string][]string{}
	for _, site := range sites {
		if names[site.Pool] == nil {
			pools = append(pools, site.Pool)
		}
		names[site.Pool] = append(names[site.Pool], site.Name)
	}
	slices.Sort(pools)
	for _, pool := range pools {
		switch own := names[pool]; {
		case pool == "" && len(own) <= mostNames:
			parts = append(parts, t.abridge(own, mostNames, ", "))
		case pool == "":
			parts = append(parts, fmt.Sprintf("%d nodes such as %s", len(own), t.quote(own[0])))
		case len(own) == t.poolSizes[pool]:
			parts = append(parts, t.quote(pool))
		case len(own) == 1 && isNodePool(own[0]):
			parts = append(parts, "new nodes of "+t.quote(pool))
		default:
			parts = append(parts, fmt.Sprintf("%d of %d in %s", len(own), t.poolSizes[pool], t.quote(pool)))
		}
	}
	return terminal.Abridge(parts, mostPools, ", ")
}
