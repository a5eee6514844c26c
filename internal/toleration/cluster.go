package toleration

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// DefaultSeconds is how long Kubernetes lets a pod stay on a failed node.
const DefaultSeconds = 300

// NodeFailures returns the taints of a node that is not ready or not reachable.
func NodeFailures() []corev1.Taint {
	return []corev1.Taint{
		{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
	}
}

// Cordon returns the taint of a cordoned node.
func Cordon() corev1.Taint {
	return corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
}

// Exactly returns the entry that tolerates just this taint, for ever.
func Exactly(taint corev1.Taint) Entry {
	entry := For(taint)
	if taint.Value != "" {
		entry.Operator, entry.Value = corev1.TolerationOpEqual, taint.Value
	}
	return entry
}

// For returns the entry that tolerates the taint for ever, whatever its value.
func For(taint corev1.Taint) Entry {
	return Entry{Toleration: corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}}
}

// OnDaemonPod returns the list as the DaemonSet controller gives it to a pod.
func OnDaemonPod(list []Entry, hostNetwork bool) []Entry {
	keys := []string{
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable,
	}
	if hostNetwork {
		keys = append(keys, corev1.TaintNodeNetworkUnavailable)
	}
	taints := NodeFailures()
	for _, key := range keys {
		taints = append(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	list = slices.Clone(list)
	for _, taint := range taints {
		if at := slices.IndexFunc(list, For(taint).SameIdentity); at >= 0 {
			list[at].TolerationSeconds = nil
		} else {
			list = append(list, For(taint))
		}
	}
	return list
}

// Admitted returns a pod's list after the DefaultTolerationSeconds admission
// plugin, which looks at keys and effects only.
func Admitted(list []Entry) []Entry {
	for _, taint := range NodeFailures() {
		if !slices.ContainsFunc(list, func(entry Entry) bool {
			return (entry.Key == taint.Key || entry.Key == "") && (entry.Effect == taint.Effect || entry.Effect == "")
		}) {
			timed := For(taint)
			timed.TolerationSeconds = new(int64(DefaultSeconds))
			list = append(slices.Clip(list), timed)
		}
	}
	return list
}
