package check

import (
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// The severities of findings.
const (
	Error   = "error"
	Warning = "warning"
	Info    = "info"
)

// The IDs of the findings that a rewrite gives as warnings.
const (
	InvalidToleration   = "invalid-toleration"
	InvalidNodeSelector = "invalid-node-selector"
)

// Definition is one kind of finding.
type Definition struct {
	ID, Severity string
	// OnDaemon is the severity for a DaemonSet, where that differs.
	OnDaemon string
	// When and Remedy are its cells in the manual, in Markdown.
	When, Remedy string

	// It has one test: of a workload, of a pod among the nodes, or of an object's own fields.
	ofWorkload func(trial) []fault
	ofFit      func(*placement.Fit) []fault
	ofObject   func(workload.Resource) []fault
}

// Definitions lists the findings in the order in which a workload gets them.
// `make generate` writes the schema's IDs and the manual's table from it.
var Definitions = []Definition{{
	ID: InvalidToleration, Severity: Error, ofWorkload: invalidTolerations,
	When:   "The API server would refuse an entry, or `tolerations` is not a list of mappings. At most 20 are reported for one list",
	Remedy: "Replaces the list with [what was meant](#what-a-fix-keeps)",
}, {
	ID: "misplaced-field", Severity: Warning, ofWorkload: misplaced,
	When:   "In a built-in kind, `tolerations`, `nodeSelector` or `affinity` is outside the pod spec, misspelt or written twice; or an empty one is followed by fields that no pod has",
	Remedy: "Gives the pod what the field says, which clears the finding. The field itself stays",
}, {
	ID: "tolerates-cordon", Severity: Warning, ofWorkload: onCordonedNode,
	When:   "The pod can be scheduled onto a cordoned node, so drains loop and hooks hang",
	Remedy: "Removes the entries that match the cordon",
}, {
	ID: "never-evicted", Severity: Warning, ofWorkload: onDeadNode,
	When:   "The pod tolerates `node.kubernetes.io/unreachable:NoExecute` for ever, so it stays on a dead node",
	Remedy: "Adds Kubernetes' usual limit of 300 seconds",
}, {
	ID: "tolerates-everything", Severity: Info, ofWorkload: keyless,
	When:   "An entry has no key, which some clusters' admission policies refuse",
	Remedy: "Removes it. Most DaemonSets need theirs, so act only under such a policy",
}, {
	ID: "master-without-control-plane", Severity: Warning, ofWorkload: oldMasterOnly,
	When:   "The pod tolerates `node-role.kubernetes.io/master:NoSchedule` but not `node-role.kubernetes.io/control-plane:NoSchedule`",
	Remedy: "Adds the second. Where nodes still have the old taint, as on OpenShift, skip the finding",
}, {
	ID: "shadowed-toleration", Severity: Warning, ofWorkload: shadowed,
	When:   "An earlier entry with another time covers a `NoExecute` entry, which then never applies",
	Remedy: "Adds the entry again, which moves it forward",
}, {
	ID: "hook-lacks-tolerations", Severity: Warning, ofWorkload: hookLacksTolerations,
	When:   "Every ordinary workload besides DaemonSets has or covers a toleration, and a hook's list does not cover it",
	Remedy: "Adds it to the hook",
}, {
	ID: "unschedulable", Severity: Error, OnDaemon: Warning, ofFit: unschedulable,
	When:   "With nodes: none fits the pod's tolerations, `nodeName`, node selector and required node affinity",
	Remedy: "Adds the fewest tolerations that open a node. With `--nodes` it never proposes one for a cordoned, failing or departing node",
}, {
	ID: "evicted", Severity: Warning, ofFit: evicted,
	When:   "With nodes: one that fits has a `NoExecute` taint that the pod tolerates only for a time",
	Remedy: "Tolerates that taint for ever",
}, {
	ID: "unknown-workload", Severity: Info, ofObject: unreached,
	When:   "Tolerations or a pod template are where no rule reaches: in an unknown kind or field, a string, a setting or a Secret",
	Remedy: "Declares the [custom kind](custom-resources.md). No rule reaches into a string",
}}

func (d Definition) severityFor(w *workload.Workload) string {
	if w.OnEachNode() && d.OnDaemon != "" {
		return d.OnDaemon
	}
	return d.Severity
}

// IDs lists the findings.
func IDs() []string {
	ids := make([]string, len(Definitions))
	for i, definition := range Definitions {
		ids[i] = definition.ID
	}
	return ids
}

// Severities lists the severities, worst first.
func Severities() []string { return []string{Error, Warning, Info} }
