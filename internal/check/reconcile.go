package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// reconcile makes the fixes of one subject's findings safe to paste, each alone and all together.
func (t trial) reconcile(findings []Finding) {
	if len(findings) == 0 || t.fitAfter(t.effective()) == nil {
		return
	}
	leads := convert(findings, func(f Finding) int { return t.lead(findings, f) })
	// inTurn visits each fix with the scheduling after those of the errors and warnings before it, and returns that after all.
	inTurn := func(visit func(i int, before workload.Scheduling)) workload.Scheduling {
		mended := t.effective()
		for i := range findings {
			if leads[i] >= 0 {
				findings[i].Fix = findings[leads[i]].Fix
				continue
			}
			visit(i, mended)
			if findings[i].Severity != Info {
				mended = findings[i].Fix.applied(mended)
			}
		}
		return mended
	}
	// opener is the fix that gives a node to a pod that has none. Those before it must not take that node away.
	opener := slices.IndexFunc(findings, func(f Finding) bool { return f.ID == unschedulableID || f.ID == wrongOSID && f.Fix.action == add })
	if opener >= 0 && leads[opener] >= 0 {
		opener = leads[opener]
	}
	mended := inTurn(func(i int, before workload.Scheduling) {
		var later Fix
		if i < opener {
			later = findings[opener].Fix
		}
		t.spareLastNode(&findings[i].Fix, before, later)
	})
	if fit := t.fitAfter(mended); fit != nil && fit.Cluster.HasWindows && !fit.NamesOS() {
		inTurn(func(i int, before workload.Scheduling) { t.spareWindows(&findings[i].Fix, before) })
	}
}

func (t trial) effective() workload.Scheduling { return t.result.input.effective[t.index].Scheduling }

// lead returns the earlier finding whose fix also clears one about the pod's fit, or -1. A second fix
// would do more than was meant, as when a misplaced toleration is put right and another pool is opened too.
func (t trial) lead(findings []Finding, f Finding) int {
	d := slices.IndexFunc(Definitions, func(definition Definition) bool { return definition.ID == f.ID })
	if t.fit == nil || t.fit.Cluster.Imagined || Definitions[d].ofFit == nil {
		return -1
	}
	earlier := findings[:slices.IndexFunc(findings, func(other Finding) bool { return other.ID == f.ID })]
	return slices.IndexFunc(earlier, func(other Finding) bool {
		if other.Severity == Info || other.Fix.Section() != RulesSection || other.Fix.action == remove {
			return false
		}
		fit := t.fitAfter(other.Fix.applied(t.effective()))
		stays := func(s placement.Standing) bool { return isCertainFit(s) && !s.Timed }
		return fit != nil && fit.Count(stays) > 0 && !onlyOnWindows(fit) && t.result.faultsOf(fit)[d] == nil
	})
}

// fitAfter returns how the subject's next pod would fare with another scheduling, or nil if that cannot be told.
func (t trial) fitAfter(scheduling workload.Scheduling) *placement.Fit {
	in, next := t.result.input, *t.Workload
	if t.result.cluster == nil || t.pod == nil || next.Is("Pod") && t.isAgent() {
		return nil
	}
	if t.pod.Running {
		next.Pod.State, next.Pod.NodeName = workload.Planned, ""
	}
	given := in.effective[t.index]
	given.Scheduling = scheduling
	pod := placement.PodOf(&next, given, in.classes)
	if pod == nil {
		return nil
	}
	pod.Observed = t.pod.Observed
	return t.result.placer.Place(pod)
}

// What a pod has to run on, from worst to best.
const (
	noNode = iota
	windowsNode
	assumedNode
	certainNode
)

// footing takes a pod whose scheduling is not known to have lost nothing.
func footing(fit *placement.Fit) int {
	switch {
	case fit == nil:
		return certainNode
	case !fit.Anywhere():
		return noNode
	case onlyOnWindows(fit):
		return windowsNode
	case fit.Count(isCertainFit) == 0:
		return assumedNode
	}
	return certainNode
}

func isCertainFit(s placement.Standing) bool { return s.Fits() && !s.Assumed }

// spareLastNode turns a fix into advice if the pod would fit no node after it and a later one.
func (t trial) spareLastNode(fix *Fix, before workload.Scheduling, later Fix) {
	if fix.mayNarrow() && footing(t.fitAfter(later.applied(fix.applied(before)))) < footing(t.fitAfter(later.applied(before))) {
		*fix = Fix{advice: "no rule is given, since `" + fix.summary() + "` would leave it no node; first let it onto the nodes that it should run on"}
	}
}

// spareWindows keeps a pod on Linux if a fix would be its first way onto Windows nodes, or else says so.
func (t trial) spareWindows(fix *Fix, before workload.Scheduling) {
	reachesWindows := func(scheduling workload.Scheduling) bool {
		fit := t.fitAfter(scheduling)
		return fit != nil && sitesRunning(fit, corev1.Windows) != nil
	}
	// What replaces or supplies a field only says what the chart meant.
	if fix.action != add || fix.labels != nil || !reachesWindows(fix.applied(before)) || reachesWindows(before) {
		return
	}
	onLinux := *fix
	onLinux.labels = linuxOnly()
	if t.maySelect(onLinux.labels) && footing(t.fitAfter(onLinux.applied(before))) != noNode {
		*fix = onLinux
		return
	}
	fix.advice = strings.TrimPrefix(fix.advice+"; this lets it onto Windows nodes, so give it an OS too", "; ")
}
