package impact

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// Edit is a difference in a workload's scheduling.
type Edit struct {
	Before, After workload.Scheduling
	// Gone and Come hold tolerations and selectors in words. Both are empty where only an order or a detail differs.
	Gone, Come []string
	// Rules names those that had a part in it.
	Rules   []string
	Rollout Rollout
}

// editOf returns nil if nothing differs. Before is nil for a new workload.
func editOf(before, after *unit, planned transform.Workload) *Edit {
	old, e := &workload.Workload{}, &Edit{After: after.Scheduling}
	if before != nil {
		old, e.Before, e.Rollout = &before.Workload, before.Scheduling, after.rollout
		// One side may be a Pod of a dump, and the other its manifest or template.
		if before.written != after.written && (before.Is("Pod") || after.Is("Pod")) {
			e.Before.Tolerations, e.After.Tolerations = unadmitted(old), unadmitted(&after.Workload)
		}
	}
	was, is := append(phrases(e.Before), podPhrases(old)...), append(phrases(e.After), podPhrases(&after.Workload)...)
	e.Gone, e.Come = lacking(was, is), lacking(is, was)
	if e.Before.Same(e.After) && len(e.Gone)+len(e.Come) == 0 {
		return nil
	}
	e.blame(planned, after.written.Selection)
	return e
}

// unadmitted returns the tolerations without those that admission adds to a Pod.
func unadmitted(w *workload.Workload) []toleration.Entry {
	added := toleration.Admitted(nil)
	for _, resource := range w.Pod.Resources {
		added = append(added, toleration.For(corev1.Taint{Key: resource, Effect: corev1.TaintEffectNoSchedule}))
	}
	return slices.DeleteFunc(slices.Clone(w.Tolerations), func(entry toleration.Entry) bool { return slices.ContainsFunc(added, entry.Same) })
}

// blame leaves out the rules whose work the state before has already, as an installed release does.
func (e *Edit) blame(planned transform.Workload, selection nodeselect.Selection) {
	was := append(notations(planned.Before), selection.Phrases()...)
	for _, step := range planned.Steps {
		if step.Nodes != nil {
			selection = nodeselect.Of(step.Nodes.After.Selector, step.Nodes.After.Affinity)
		}
		is := append(notations(step.After), selection.Phrases()...)
		gone, come := lacking(was, is), lacking(is, was)
		shows := share(gone, e.Gone) || share(come, e.Come) || len(gone)+len(come) == 0 || len(e.Gone)+len(e.Come) == 0
		if shows && !slices.Contains(e.Rules, step.Rule) {
			e.Rules = append(e.Rules, step.Rule)
		}
		was = is
	}
}

func phrases(s workload.Scheduling) []string {
	return append(notations(toleration.Plain(s.Tolerations)), s.Selection.Phrases()...)
}

func notations(list []corev1.Toleration) []string {
	texts := make([]string, len(list))
	for i, entry := range list {
		texts[i] = toleration.Format(entry)
		if entry.Key == "" {
			texts[i] += " (any key)"
		}
	}
	return texts
}

// podPhrases describes the fields that choose nodes, and that only a chart can change.
func podPhrases(w *workload.Workload) []string {
	var all []string
	add := func(field, value string) {
		if value != "" {
			all = append(all, field+" "+value)
		}
	}
	if w.Kind != "Pod" { // The scheduler writes a Pod's.
		add("nodeName", w.Pod.NodeName)
	}
	add("os", w.Pod.OS)
	add("runtimeClassName", w.Pod.RuntimeClass)
	for _, resource := range w.Pod.Resources {
		add("requests", resource)
	}
	return all
}

// lacking returns those of the texts that the others do not have.
func lacking(texts, others []string) []string {
	has := make(map[string]bool, len(others))
	for _, other := range others {
		has[other] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return has[text] })
}

func share(some, others []string) bool { return len(lacking(some, others)) < len(some) }
