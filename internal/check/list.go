package check

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// listFaults returns what can be told from the subject's list alone.
func (s Subject) listFaults() []fault {
	if s.Workload.Malformed != "" {
		return []fault{{
			invalidToleration, s.Workload.Path.String() + " " + s.Workload.Malformed,
			fix{advice: "mend the manifest, or the chart value behind it; no rule can edit this field"},
		}}
	}
	faults := invalid(s.List)
	// Drains skip a DaemonSet's pods, and nothing replaces a bare Pod.
	if staysPut := s.Workload.Row.Daemon || s.Workload.Is("Pod") && s.Workload.Hooks == nil; !staysPut {
		faults = slices.Concat(faults, onCordonedNode(s.List, s.Workload.Hooks != nil), onDeadNode(s.List))
	}
	return slices.Concat(faults, keyless(s.List, s.Workload.Row.Daemon), oldMasterOnly(s.List), shadowed(s.List))
}

// invalid stops after a few entries, since each finding's fix repeats the whole list.
func invalid(list []toleration.Entry) []fault {
	const mostFaults = 20
	var faults []fault
	var mending fix
	for i, entry := range list {
		if entry.Flaw == "" {
			continue
		}
		if len(faults) == mostFaults {
			faults[mostFaults-1].message += " (later ones are invalid too)"
			break
		}
		if faults == nil {
			mending = mend(list)
		}
		message := fmt.Sprintf("the API server will refuse toleration %d, %s: %s", i+1, describe(entry), entry.Flaw)
		faults = append(faults, fault{invalidToleration, message, mending})
	}
	return faults
}

func onCordonedNode(list []toleration.Entry, hook bool) []fault {
	culprits := toleration.Distinct(filter(list, func(entry toleration.Entry) bool { return entry.Tolerates(cordon()) }))
	if len(culprits) == 0 {
		return nil
	}
	outcome := "a drain can evict its pods onto the same node again and again"
	if hook {
		outcome = "the hook can land on a node that is going away, and hang"
	}
	message := fmt.Sprintf("tolerating %s lets it onto cordoned nodes, so %s", describe(culprits...), outcome)
	return []fault{{toleratesCordon, message, removal(list, culprits)}}
}

func onDeadNode(list []toleration.Entry) []fault {
	unreachable := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	if toleration.EvictedAfter(list, unreachable) != nil {
		return nil
	}
	var limits []toleration.Entry
	for _, taint := range toleration.NodeFailures() {
		if toleration.EvictedAfter(list, taint) == nil {
			limits = append(limits, retimed(list, taint, new(int64(toleration.DefaultSeconds))))
		}
	}
	message := fmt.Sprintf("tolerating %s with no time limit keeps its pods on an unreachable node for ever",
		describe(deciding(list, unreachable)))
	return []fault{{neverEvicted, message, fix{action: "add", entries: limits}}}
}

func keyless(list []toleration.Entry, daemon bool) []fault {
	culprits := toleration.Distinct(filter(list, func(entry toleration.Entry) bool { return entry.Key == "" && entry.Flaw == "" }))
	if len(culprits) == 0 {
		return nil
	}
	message := "some clusters' admission policies refuse a toleration without a key: " + describe(culprits...)
	rule := removal(list, culprits)
	if daemon {
		rule.advice = "only under such a policy, as a node agent must run everywhere; then add each of your taints"
	}
	return []fault{{toleratesEverything, message, rule}}
}

func oldMasterOnly(list []toleration.Entry) []fault {
	master := corev1.Taint{Key: "node-role.kubernetes.io/master", Effect: corev1.TaintEffectNoSchedule}
	controlPlane := corev1.Taint{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}
	if !toleration.Tolerates(list, master) || toleration.Tolerates(list, controlPlane) {
		return nil
	}
	message := fmt.Sprintf("it tolerates %s but not %s, so it is kept off control-plane nodes that have the newer taint",
		master.ToString(), controlPlane.ToString())
	return []fault{{masterOnly, message, fix{action: "add", entries: []toleration.Entry{toleration.For(controlPlane)}}}}
}

// shadowed leaves entries without an effect alone, as they still admit the pod
// to nodes with NoSchedule taints.
func shadowed(list []toleration.Entry) []fault {
	var faults []fault
	for i, entry := range list {
		if entry.Flaw != "" || entry.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		if first := toleration.Overruled(list, i); first >= 0 {
			message := fmt.Sprintf("toleration %d, %s, never applies: the first match sets the time, and that is toleration %d, %s",
				i+1, describe(entry), first+1, describe(list[first]))
			faults = append(faults, fault{shadowedToleration, message, fix{action: "add", entries: list[i : i+1]}})
		}
	}
	return faults
}

// sharedTolerations returns the entries that every ordinary workload has or covers.
func sharedTolerations(subjects []Subject) []toleration.Entry {
	if !slices.ContainsFunc(subjects, func(s Subject) bool { return s.Workload.Hooks != nil }) {
		return nil
	}
	ordinary := filter(subjects, func(s Subject) bool { return s.known() && s.Workload.Hooks == nil && !s.Workload.Row.Daemon })
	var shared []toleration.Entry
	tried := map[corev1.Toleration]bool{}
	for _, subject := range ordinary {
		for _, entry := range subject.List {
			identity := entry.Toleration
			identity.TolerationSeconds = nil
			if entry.Flaw != "" || tried[identity] {
				continue
			}
			tried[identity] = true
			lacking := func(other Subject) bool { return !toleration.Covered(other.List, entry) }
			if !slices.ContainsFunc(ordinary, lacking) && !slices.ContainsFunc(shared, entry.SameIdentity) {
				shared = append(shared, entry)
			}
		}
	}
	return shared
}

func (s Subject) hookLacks(shared []toleration.Entry) []fault {
	if s.Workload.Hooks == nil {
		return nil
	}
	list := s.onPod()
	missing := filter(shared, func(entry toleration.Entry) bool { return !toleration.Covered(list, entry) })
	if missing == nil {
		return nil
	}
	blocked := "the release"
	if slices.Equal(s.Workload.Hooks, []string{"test"}) {
		blocked = "`helm test`"
	}
	message := "the hook may stay Pending and block " + blocked + ", since it lacks what all ordinary workloads tolerate: " + describe(missing...)
	rule := fix{action: "add", entries: missing}
	if toleration.Tolerates(missing, cordon()) {
		rule.advice = "this lets the hook onto cordoned nodes; it is better to narrow the others' lists"
	}
	return []fault{{hookLacks, message, rule}}
}

// deciding returns the first entry that matches the taint. There must be one.
func deciding(list []toleration.Entry, taint corev1.Taint) toleration.Entry {
	return list[slices.IndexFunc(list, func(entry toleration.Entry) bool { return entry.Tolerates(taint) })]
}

// describe writes entries in taint notation, but spells out the keyless ones,
// whose "*" would need explaining.
func describe(entries ...toleration.Entry) string {
	texts := make([]string, len(entries))
	for i, entry := range entries {
		if entry.Key == "" {
			texts[i] = writeEntry(entry)
		} else {
			texts[i] = terminal.Safe(toleration.Format(entry.Toleration))
		}
	}
	return strings.Join(texts, ", ")
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
