// Package render writes a plan for people and for programs.
package render

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

type reportedPlace struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	FieldPath  string `json:"fieldPath"`
	File       string `json:"file,omitempty"`
	Line       int    `json:"line,omitempty"`
	Template   string `json:"chartTemplate,omitempty"`
}

type reportedWorkload struct {
	reportedPlace
	Changed bool                `json:"changed"`
	Before  []corev1.Toleration `json:"before"`
	After   []corev1.Toleration `json:"after"`
	Rules   []string            `json:"rules"`
	reportedNodeChoice
}

type reportedNodeChoice struct {
	NodeSelector *reportedChange[map[string]string]    `json:"nodeSelector,omitempty"`
	NodeAffinity *reportedChange[*corev1.NodeAffinity] `json:"nodeAffinity,omitempty"`
}

type reportedChange[T any] struct {
	Before T `json:"before"`
	After  T `json:"after"`
}

// setNodes writes an absent field as {}.
func (w *reportedNodeChoice) setNodes(before, after transform.NodeChoice) {
	sameAffinity := nodeselect.Of(nil, before.Affinity).Same(nodeselect.Of(nil, after.Affinity))
	if !sameAffinity {
		w.NodeAffinity = &reportedChange[*corev1.NodeAffinity]{cmp.Or(before.Affinity, &corev1.NodeAffinity{}), cmp.Or(after.Affinity, &corev1.NodeAffinity{})}
	}
	// If neither differs, a value of the selector got its quotes.
	if sameAffinity || !maps.Equal(before.Selector, after.Selector) {
		w.NodeSelector = &reportedChange[map[string]string]{maps.Collect(maps.All(before.Selector)), maps.Collect(maps.All(after.Selector))}
	}
}

type reportedPlacement struct {
	Fits         bool   `json:"fits"`
	Reason       string `json:"reason,omitempty"`
	EvictedAfter *int64 `json:"evictedAfter,omitempty"`
	Uncertain    bool   `json:"uncertain,omitempty"`
}

type reportedFinding struct {
	ID       string             `json:"id"`
	Severity transform.Severity `json:"severity"`
	reportedPlace
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Fatal   bool   `json:"fatal"`
	Waived  string `json:"waived,omitempty"`
}

// Report writes the JSON report, an item a line. It has an entry for each pair
// of a workload and a node, so it is streamed and never held whole.
func Report(w io.Writer, plan *transform.Plan) error {
	out := &jsonStream{out: bufio.NewWriter(w)}
	nodes := out.sortedNodes(plan.NodeGroups)
	out.text("{")
	writeArray(out, "workloads", plan.All(), func(workload transform.Workload) { out.workload(workload, nodes) })
	out.text(",")
	writeArray(out, "findings", slices.Values(plan.Findings), func(f transform.Finding) {
		out.value(reportedFinding{f.ID, f.Severity, placeOf(f.Object, f.FieldPath), f.Message, f.Fix, f.Fatal, f.Waived})
	})
	out.text(",")
	writeArray(out, "warnings", slices.Values(plan.Warnings), func(warning transform.Warning) { out.value(warning.String()) })
	out.text(",")
	writeArray(out, "idleRules", slices.Values(plan.IdleRules), func(rule string) { out.value(rule) })
	out.text("\n}\n")
	return cmp.Or(out.err, out.out.Flush())
}

func placeOf(object transform.Object, fieldPath string) reportedPlace {
	return reportedPlace{object.APIVersion, object.Kind, object.Namespace, object.Name, fieldPath, object.File, object.Line, object.Template}
}

// jsonStream keeps its first error, after which it writes nothing of use.
type jsonStream struct {
	out *bufio.Writer
	err error
}

func (s *jsonStream) text(text string) {
	if s.err == nil {
		_, s.err = s.out.WriteString(text)
	}
}

func (s *jsonStream) encode(value any) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	s.err = cmp.Or(s.err, encoder.Encode(value))
	return terminal.SafeQuoted(string(bytes.TrimSpace(encoded.Bytes())))
}

// fields encodes a struct without its braces.
func (s *jsonStream) fields(value any) string {
	if object := s.encode(value); len(object) > 1 {
		return object[1 : len(object)-1]
	}
	return ""
}

func (s *jsonStream) value(value any) { s.text(s.encode(value)) }

func writeArray[T any](s *jsonStream, name string, items iter.Seq[T], write func(T)) {
	s.text("\n  \"" + name + "\": [")
	before, end := "\n    ", "]"
	for item := range items {
		s.text(before)
		write(item)
		before, end = ",\n    ", "\n  ]"
	}
	s.text(end)
}

type reportedNode struct {
	name, opening string
	group         int
}

func (s *jsonStream) sortedNodes(groups []transform.NodeGroup) []reportedNode {
	var nodes []reportedNode
	for i, group := range groups {
		for _, name := range group.Names {
			nodes = append(nodes, reportedNode{name, "\n      {\"name\":" + s.encode(name) + ",", i})
		}
	}
	slices.SortStableFunc(nodes, func(a, b reportedNode) int { return cmp.Compare(a.name, b.name) })
	return nodes
}

func (s *jsonStream) workload(workload transform.Workload, nodes []reportedNode) {
	item := reportedWorkload{
		reportedPlace: placeOf(workload.Object, workload.FieldPath), Changed: workload.Changed,
		Before: append([]corev1.Toleration{}, workload.Before...), After: append([]corev1.Toleration{}, workload.After...),
		Rules: []string{},
	}
	for _, step := range workload.Steps {
		item.Rules = append(item.Rules, step.Rule)
	}
	if workload.Nodes != nil {
		item.setNodes(workload.Nodes.Before, workload.Nodes.After)
	}
	s.text("{" + s.fields(item) + `,"nodes":[`)
	if workload.Placements != nil {
		s.placements(workload.Placements, nodes)
	}
	s.text("]}")
}

func (s *jsonStream) placements(placements []transform.Placement, nodes []reportedNode) {
	byGroup := make([]string, len(placements))
	for i, placement := range placements {
		byGroup[i] = s.fields(reportedPlacement(placement)) + "}"
	}
	for i, node := range nodes {
		if i > 0 {
			s.text(",")
		}
		s.text(node.opening)
		s.text(byGroup[node.group])
	}
}
