package render

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/impact"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

type reportedImpact struct {
	Kind        string             `json:"kind"`
	Namespace   string             `json:"namespace"`
	Name        string             `json:"name"`
	FieldPath   string             `json:"fieldPath"`
	Outcome     string             `json:"outcome"`
	Gained      []string           `json:"gained"`
	Lost        []string           `json:"lost"`
	EvictedPods []reportedEviction `json:"evictedPods"`
	Group       string             `json:"group"`
	Timed       []string           `json:"timed"`
	Restarts    bool               `json:"restarts"`
	Rules       []string           `json:"rules"`
	Uncertain   bool               `json:"uncertain,omitempty"`

	Tolerations *reportedChange[[]corev1.Toleration] `json:"tolerations,omitempty"`
	reportedNodeChoice
}

type reportedEviction struct {
	Name  string `json:"name"`
	Node  string `json:"node"`
	After int64  `json:"after"`
}

// ImpactJSON writes the report for programs, a change a line.
func ImpactJSON(w io.Writer, report *impact.Report) error {
	out := &jsonStream{out: bufio.NewWriter(w)}
	out.text("{")
	writeArray(out, "changes", slices.Values(report.Changes), func(change impact.Change) { out.value(reportImpact(change)) })
	out.text(",\n  \"unchanged\": " + out.encode(report.Unchanged) + ",")
	writeArray(out, "redundantRules", slices.Values(report.RedundantRules), func(rule string) { out.value(rule) })
	out.text(",")
	writeArray(out, "warnings", slices.Values(report.Warnings), func(warning string) { out.value(warning) })
	out.text("\n}\n")
	return cmp.Or(out.err, out.out.Flush())
}

func reportImpact(change impact.Change) reportedImpact {
	shift := cmp.Or(change.Shift, &impact.Shift{})
	item := reportedImpact{
		Group: change.Group, Kind: change.Kind, Namespace: change.Namespace, Name: change.Name, FieldPath: change.FieldPath,
		Outcome: change.Outcome.String(), Gained: sortedNames(shift.Gained), Lost: sortedNames(shift.Lost), Timed: sortedNames(shift.Shortened),
		EvictedPods: []reportedEviction{}, Rules: []string{}, Uncertain: change.Uncertain,
	}
	for _, eviction := range change.Evictions {
		item.EvictedPods = append(item.EvictedPods, reportedEviction{eviction.Pod, eviction.Site.Name, eviction.Seconds})
	}
	edit := change.Edit
	if edit == nil {
		return item
	}
	item.Rules, item.Restarts = append(item.Rules, edit.Rules...), edit.Rollout == impact.Restart || edit.Rollout == impact.ByOperator
	list := func(s workload.Scheduling) []corev1.Toleration {
		return append([]corev1.Toleration{}, toleration.Plain(s.Tolerations)...)
	}
	choice := func(s workload.Scheduling) transform.NodeChoice {
		return transform.NodeChoice{Selector: s.Selection.Selector, Affinity: s.Selection.Affinity()}
	}
	if !toleration.SameList(edit.Before.Tolerations, edit.After.Tolerations) {
		item.Tolerations = &reportedChange[[]corev1.Toleration]{list(edit.Before), list(edit.After)}
	}
	if !edit.Before.Selection.Same(edit.After.Selection) {
		item.setNodes(choice(edit.Before), choice(edit.After))
	}
	return item
}

func sortedNames(sites []*placement.Site) []string {
	names := make([]string, len(sites))
	for i, site := range sites {
		names[i] = site.Name
	}
	slices.Sort(names)
	return names
}
