package workload

import (
	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// Scheduling is what rules change and checks judge.
type Scheduling struct {
	Tolerations []toleration.Entry
	// Malformed says why the toleration list cannot be read, if it cannot.
	Malformed string
	Selection nodeselect.Selection
}

// Same reports whether a cluster gets the same from both.
func (s Scheduling) Same(other Scheduling) bool {
	return toleration.SameList(s.Tolerations, other.Tolerations) && s.Malformed == other.Malformed && s.Selection.Same(other.Selection)
}

// Pod is what else bears on where a workload's pods run.
type Pod struct {
	NodeName    string
	HostNetwork bool
	// SelectorAbsent and AffinityAbsent say what those fields mean while they are absent or empty.
	SelectorAbsent, AffinityAbsent Absence
	// onlyNodeAffinity is set if a built-in kind's `affinity` holds nothing else.
	onlyNodeAffinity bool
	operator         operatorFacts
}

// ReadPod fills in the workload's Selection and Pod, which a run that is only about tolerations can do without.
func (f *Found) ReadPod() {
	f.Pod = Pod{
		HostNetwork:    isTrue(yamlnode.Get(f.Holder, "hostNetwork")),
		SelectorAbsent: f.absence(f.Row.selectorAbsent), AffinityAbsent: f.absence(f.Row.affinityAbsent),
		onlyNodeAffinity: f.Row.BuiltIn && len(yamlnode.Pairs(yamlnode.Get(f.Holder, "affinity"))) == 1,
	}
	f.Pod.operator = f.readOperator()
	if f.Row.PodSpec {
		f.Pod.NodeName = yamlnode.Text(yamlnode.Get(f.Holder, "nodeName"))
	}
	f.Selection = readSelection(f.root, f.SelectorPath(), f.AffinityPath())
}
