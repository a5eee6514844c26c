package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// Explain writes what the rules do to each workload and, given nodes, where it can run.
func Explain(w io.Writer, plan *transform.Plan, colour bool) error {
	p := newPage(w, colour)
	var workloads []transform.Workload
	changed, keyless := 0, false
	for workload := range plan.All() {
		p.workload(workload, plan.NodeGroups)
		workloads = append(workloads, transform.Workload{Object: workload.Object, Part: workload.Part, Placements: workload.Placements})
		if workload.Changed {
			changed++
		}
		keyless = keyless || slices.ContainsFunc(slices.Concat(workload.Before, workload.After), func(t corev1.Toleration) bool { return t.Key == "" })
	}
	if keyless {
		p.paragraph("", faint, "* stands for any key; alone, it is {operator: Exists} and tolerates every taint.")
		p.line("")
	}
	if len(plan.IdleRules) > 0 {
		p.line(p.paint(yellow, "Rules that matched nothing"))
		for _, rule := range plan.IdleRules {
			p.paragraph("  ", plain, rule)
		}
		p.line("")
	}
	if len(plan.NodeGroups) > 0 && len(workloads) > 0 {
		p.grid(workloads, plan.NodeGroups)
	}
	summary := fmt.Sprintf("%s, %d changed.", terminal.Count(len(workloads), "workload"), changed)
	if len(plan.Findings) > 0 {
		summary += " `tolerate check` has " + tally(plan.Findings) + "."
	}
	p.paragraph("", bold, summary)
	return p.close()
}

func label(name string) string { return pad("  "+name, len("  unchanged  ")) }

func (p *page) workload(workload transform.Workload, groups []transform.NodeGroup) {
	p.paragraph("", bold, workload.Object.String())
	if place := source(workload.Object); place != "" {
		p.paragraph(label("at"), faint, place)
	}
	if workload.Hooks != nil {
		p.paragraph(label("hook"), faint, strings.Join(workload.Hooks, ", "))
	}
	if workload.Part != "" {
		p.paragraph(label("in"), faint, workload.FieldPath)
	}
	if len(workload.Steps) == 0 && !workload.Changed {
		p.list("unchanged", workload.Before)
	} else {
		p.changes(workload)
	}
	p.placements(workload.Placements, groups)
	p.line("")
}

func (p *page) changes(workload transform.Workload) {
	p.list("before", workload.Before)
	if workload.Nodes != nil {
		p.paragraph(label(""), plain, selectionOf(workload.Nodes.Before).String())
	}
	list := workload.Before
	for _, step := range workload.Steps {
		p.paragraph(label("rule"), plain, step.Rule)
		shown := p.listChange(list, step.After)
		if step.Nodes != nil {
			shown = p.difference(selectionOf(step.Nodes.Before).Phrases(), selectionOf(step.Nodes.After).Phrases()) || shown
		}
		if !shown {
			p.paragraph(label(""), yellow, "~ rewrote what was invalid")
		}
		list = step.After
	}
	p.list("after", workload.After)
	if workload.Nodes != nil {
		p.paragraph(label(""), plain, selectionOf(workload.Nodes.After).String())
	}
}

func selectionOf(choice transform.NodeChoice) nodeselect.Selection {
	return nodeselect.Of(choice.Selector, choice.Affinity)
}

// listChange reports whether it found anything to write.
func (p *page) listChange(old, list []corev1.Toleration) bool {
	// What both start with cannot matter, and is most of a long list.
	for len(old) > 0 && len(list) > 0 && old[0] == list[0] {
		old, list = old[1:], list[1:]
	}
	before, after := notations(old), notations(list)
	differs := p.difference(before, after)
	reordered := !slices.Equal(without(before, without(before, after)), without(after, without(after, before)))
	if reordered {
		p.paragraph(label(""), yellow, "~ reordered; the first match decides when a pod is evicted")
	}
	return differs || reordered
}

// difference writes what goes and what comes, and reports whether there is any.
func (p *page) difference(before, after []string) bool {
	removed, added := without(before, after), without(after, before)
	for _, entry := range removed {
		p.paragraph(label(""), red, "- "+entry)
	}
	for _, entry := range added {
		p.paragraph(label(""), green, "+ "+entry)
	}
	return len(removed)+len(added) > 0
}

// without takes one item out of the list for each of the others, the last first.
func without(list, others []string) []string {
	unpaired := map[string]int{}
	for _, other := range others {
		unpaired[other]++
	}
	var kept []string
	for _, item := range slices.Backward(list) {
		unpaired[item]--
		if unpaired[item] < 0 {
			kept = append(kept, item)
		}
	}
	slices.Reverse(kept)
	return kept
}

func notations(list []corev1.Toleration) []string {
	texts := make([]string, len(list))
	for i, entry := range list {
		texts[i] = terminal.Safe(toleration.Format(entry))
	}
	return texts
}

func (p *page) list(name string, list []corev1.Toleration) {
	words := notations(list)
	if len(words) == 0 {
		words = []string{""}
	}
	for i := range words[:len(words)-1] {
		words[i] += ","
	}
	words[0] = "[" + words[0]
	words[len(words)-1] += "]"
	p.flow(label(name), plain, words)
}

// fate is what happens to a workload on some nodes.
type fate struct {
	heading, detail string
	look            style
}

func fateOf(placement transform.Placement) fate {
	if placement.Uncertain {
		placement.Uncertain = false
		certain := fateOf(placement)
		certain.detail += " (not certain)"
		return certain
	}
	switch {
	case !placement.Fits:
		return fate{"kept off", " by " + placement.Reason, plain}
	case placement.EvictedAfter != nil:
		return fate{"evicted", fmt.Sprintf(" after %d seconds", *placement.EvictedAfter), yellow}
	}
	return fate{"runs on", "", green}
}

func (p *page) placements(placements []transform.Placement, groups []transform.NodeGroup) {
	const mostLines = 6
	var fates []fate
	nodes := map[fate]*nodeSet{}
	for i, placement := range placements {
		at := fateOf(placement)
		if nodes[at] == nil {
			fates, nodes[at] = append(fates, at), &nodeSet{}
		}
		nodes[at].add(groups[i])
	}
	headings := []string{"runs on", "evicted", "kept off"}
	slices.SortStableFunc(fates, func(a, b fate) int {
		if a.heading == b.heading {
			return nodes[b].size - nodes[a].size
		}
		return slices.Index(headings, a.heading) - slices.Index(headings, b.heading)
	})
	shown := fates[:min(len(fates), mostLines)]
	for _, at := range shown {
		text := nodes[at].String() + at.detail
		if at.heading == "evicted" {
			text = "from " + text
		}
		p.paragraph(label(at.heading), at.look, text)
	}
	if rest := len(fates) - len(shown); rest > 0 {
		p.paragraph(label(""), faint, "and "+terminal.Count(rest, "more reason")+"; -o json has them all")
	}
}

func rowName(workload transform.Workload) string {
	return strings.TrimSpace(workload.Object.String() + " " + terminal.Safe(workload.Part))
}
