package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// sharedTolerations returns the entries that every ordinary workload has or covers.
func sharedTolerations(subjects []Subject, pods []*placement.Pod) []toleration.Entry {
	if !slices.ContainsFunc(subjects, func(s Subject) bool { return s.Workload.Hooks != nil }) {
		return nil
	}
	var lists [][]toleration.Entry
	for i, s := range subjects {
		if pods[i] != nil && s.Workload.Hooks == nil && !s.Workload.OnEachNode() {
			lists = append(lists, s.Tolerations)
		}
	}
	var shared []toleration.Entry
	tried := map[corev1.Toleration]bool{}
	for _, entry := range slices.Concat(lists...) {
		identity := entry.Toleration
		identity.TolerationSeconds = nil
		if entry.Flaw != nil || tried[identity] {
			continue
		}
		tried[identity] = true
		lacking := func(list []toleration.Entry) bool { return !toleration.Covered(list, entry) }
		if !slices.ContainsFunc(lists, lacking) && !slices.ContainsFunc(shared, entry.SameIdentity) {
			shared = append(shared, entry)
		}
	}
	return shared
}

func hookLacksTolerations(t trial) []fault {
	if t.Workload.Hooks == nil || t.pod == nil {
		return nil
	}
	missing := filter(t.shared, func(entry toleration.Entry) bool { return !toleration.Covered(t.pod.Tolerations, entry) })
	if missing == nil {
		return nil
	}
	blocked := "the release"
	if slices.Equal(t.Workload.Hooks, []string{"test"}) {
		blocked = "`helm test`"
	}
	rule := Fix{action: add, entries: missing}
	if toleration.Tolerates(missing, toleration.Cordon()) {
		rule.advice = "this lets the hook onto cordoned nodes; it is better to narrow the others' lists"
	}
	return found("the hook may stay Pending and block "+blocked+", since it lacks what all ordinary workloads tolerate: "+describe(missing...), rule)
}
