package placement

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduler "k8s.io/component-helpers/scheduling/corev1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// Pod is a workload's pod as the scheduler gets it.
type Pod struct {
	// Scheduling holds the valid tolerations, with those that the cluster adds.
	workload.Scheduling
	workload.Pod
	// bound is set if nodeName takes the pod past the scheduler. The DaemonSet
	// controller looks at every taint even then.
	bound bool
}

// PodOf returns the pod that a workload makes with this scheduling, or nil if that is not known.
func PodOf(w *workload.Workload, scheduling workload.Scheduling) *Pod {
	if scheduling.Malformed != "" || !w.Decides(scheduling.Tolerations) {
		return nil
	}
	list := scheduling.Tolerations
	if w.Runs == workload.Daemon {
		list = toleration.OnDaemonPod(list, w.Pod.HostNetwork)
	}
	scheduling.Tolerations = slices.DeleteFunc(slices.Clone(toleration.Admitted(list)), func(entry toleration.Entry) bool { return entry.Flaw != nil })
	return &Pod{scheduling, w.Pod, w.Pod.NodeName != "" && w.Runs != workload.Daemon}
}

// heeds reports whether the taint keeps the pod off a node unless it tolerates it.
func (p *Pod) heeds(taint *corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoExecute || taint.Effect == corev1.TaintEffectNoSchedule && !p.bound
}

func (p *Pod) demands() []nodeselect.Demand {
	if p.NodeName == "" {
		return p.Selection.Demands()
	}
	named := func(node *corev1.Node) bool { return node.Name == p.NodeName }
	return append([]nodeselect.Demand{{Met: named, Reason: "nodeName " + terminal.Safe(p.NodeName)}}, p.Selection.Demands()...)
}

// Placement says whether a workload's pods can run on a group of nodes.
type Placement struct {
	Fits bool
	// Reason names the taint or selector that keeps the pods off.
	Reason string
	// EvictedAfter is the seconds that the pods can stay, or nil for ever.
	EvictedAfter *int64
}

// Fit is how one pod, or any like it, fares in a cluster.
type Fit struct {
	*Pod
	Cluster *Cluster
	// Row has a placement for each of Groups.
	Row    []Placement
	Groups []NodeGroup

	asks []nodeselect.Demand
	view *view
}

// Place returns a fit for each pod that is not nil. Pods that a scheduler cannot tell apart share one.
func (c *Cluster) Place(pods []*Pod) ([]*Fit, []NodeGroup) {
	var distinct []*Fit
	fits, seen, views := make([]*Fit, len(pods)), map[string]*Fit{}, map[string]*view{}
	for i, pod := range pods {
		if pod == nil {
			continue
		}
		key := fmt.Sprintf("%q %t %q %s", toleration.FormatList(toleration.Plain(pod.Tolerations)), pod.bound, pod.NodeName, pod.Selection.Key())
		if seen[key] == nil {
			seen[key] = &Fit{Pod: pod, Cluster: c, view: c.viewFor(*pod, views)}
			if !c.Imagined {
				seen[key].asks = pod.demands()
			}
			distinct = append(distinct, seen[key])
		}
		fits[i] = seen[key]
	}
	var groups []NodeGroup
	members := c.partition(distinct)
	for _, nodes := range members {
		groups = append(groups, c.describeGroup(nodes))
	}
	for _, fit := range distinct {
		judge := fit.judge()
		fit.Row, fit.Groups = make([]Placement, len(members)), groups
		for i, nodes := range members {
			fit.Row[i] = judge(nodes[0]).placement()
		}
	}
	return fits, groups
}

// standing is a Placement that can be compared.
type standing struct {
	reason  string
	timed   bool
	seconds int64
}

func (s standing) placement() Placement {
	placement := Placement{Fits: s.reason == "", Reason: s.reason}
	if s.timed {
		placement.EvictedAfter = new(s.seconds)
	}
	return placement
}

// unmet returns the reason of the first demand that the node does not meet, or "".
func (f *Fit) unmet(node node) string {
	for _, demand := range f.asks {
		if !demand.Met(node.Node) {
			return demand.Reason
		}
	}
	return ""
}

func (f *Fit) judgeTaints(taints []corev1.Taint) standing {
	const withComparisons = true
	taint, found := scheduler.FindMatchingUntoleratedTaint(logr.Discard(), taints, toleration.Plain(f.Tolerations), f.heeds, withComparisons)
	switch seconds := toleration.EvictedAfter(f.Tolerations, taints...); {
	case found && taint == toleration.Cordon():
		return standing{reason: "cordon (" + taint.ToString() + ")"}
	case found:
		return standing{reason: "taint " + terminal.Safe(taint.ToString())}
	case seconds != nil:
		return standing{timed: true, seconds: *seconds}
	}
	return standing{}
}

// judge returns a function for the pod's standing on a node. A demand comes before a taint,
// since no toleration helps on such a node.
func (f *Fit) judge() func(node) standing {
	byClass, bySet := make([]*string, f.view.classes), make([]*standing, len(f.Cluster.taintSets))
	return func(node node) standing {
		class := f.view.classOf[node.index]
		if byClass[class] == nil {
			byClass[class] = new(f.unmet(node))
		}
		if reason := *byClass[class]; reason != "" {
			return standing{reason: reason}
		}
		if bySet[node.taintSet] == nil {
			bySet[node.taintSet] = new(f.judgeTaints(f.Cluster.taintSets[node.taintSet]))
		}
		return *bySet[node.taintSet]
	}
}

// Opening is a node that meets a pod's demands, and the taints that keep the pod off it.
type Opening struct {
	Node     string
	Blocking []corev1.Taint
}

// Openings returns the first such node for each distinct list of taints, and whether all nodes have the same.
func (f *Fit) Openings() (openings []Opening, uniform bool) {
	tried := make([]bool, len(f.Cluster.taintSets))
	for _, node := range f.Cluster.nodes {
		if tried[node.taintSet] || f.unmet(node) != "" {
			continue
		}
		tried[node.taintSet] = true
		openings = append(openings, Opening{node.Name, slices.DeleteFunc(slices.Clone(f.Cluster.taintSets[node.taintSet]), func(taint corev1.Taint) bool {
			return !f.heeds(&taint) || toleration.Tolerates(f.Tolerations, taint)
		})})
	}
	return openings, len(tried) == 1
}

// Evictions returns the nodes that take the pod and then evict it, and the taints that do so.
func (f *Fit) Evictions() (nodes []string, taints []corev1.Taint) {
	judge := f.judge()
	for _, node := range f.Cluster.nodes {
		if !judge(node).timed {
			continue
		}
		nodes = append(nodes, node.Name)
		for _, taint := range f.Cluster.taintSets[node.taintSet] {
			if !slices.Contains(taints, taint) && toleration.EvictedAfter(f.Tolerations, taint) != nil {
				taints = append(taints, taint)
			}
		}
	}
	return nodes, taints
}
