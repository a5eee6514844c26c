package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduler "k8s.io/component-helpers/scheduling/corev1"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// Placement says whether a workload's pods can run on a group of nodes.
type Placement struct {
	Fits bool
	// Reason names the taint or selector that keeps the pods off.
	Reason string
	// EvictedAfter is the seconds that the pods can stay, or nil for ever.
	EvictedAfter *int64
}

// NodeGroup is a set of nodes that all of a run's workloads treat alike.
type NodeGroup struct {
	Names []string
	// Taints holds the taints that all of the nodes have.
	Taints []corev1.Taint
}

// pods stands for the subjects that a scheduler cannot tell apart.
type pods struct {
	// list holds the valid entries, with those that the cluster adds.
	list        []toleration.Entry
	tolerations []corev1.Toleration
	demands     []demand
	// view sorts the nodes by what the demands read of them.
	view *view
	// bound is set if nodeName takes the pods past the scheduler. The DaemonSet
	// controller looks at every taint even then.
	bound bool
	// row has a placement for each group of nodes.
	row []Placement
}

// heeds reports whether the taint keeps the pods off a node unless they tolerate it.
func (p *pods) heeds(taint *corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoExecute || taint.Effect == corev1.TaintEffectNoSchedule && !p.bound
}

// unmet returns the reason of the first demand that the node does not meet, or "".
func (p *pods) unmet(node node) string {
	for _, demand := range p.demands {
		if !demand.met(node.Node) {
			return demand.reason
		}
	}
	return ""
}

// verdict is a Placement that can be compared.
type verdict struct {
	reason  string
	timed   bool
	seconds int64
}

func (v verdict) placement() Placement {
	placement := Placement{Fits: v.reason == "", Reason: v.reason}
	if v.timed {
		placement.EvictedAfter = new(v.seconds)
	}
	return placement
}

func (p *pods) judgeTaints(taints []corev1.Taint) verdict {
	const withComparisons = true
	if taint, found := scheduler.FindMatchingUntoleratedTaint(logr.Discard(), taints, p.tolerations, p.heeds, withComparisons); found {
		if taint == cordon() {
			return verdict{reason: "cordon (" + taint.ToString() + ")"}
		}
		return verdict{reason: "taint " + terminal.Safe(taint.ToString())}
	}
	if seconds := toleration.EvictedAfter(p.list, taints...); seconds != nil {
		return verdict{timed: true, seconds: *seconds}
	}
	return verdict{}
}

// judge returns the pods' verdict on a node. A demand comes before a taint,
// since no toleration helps on such a node.
func (c *Cluster) judge(p *pods) func(node) verdict {
	byClass, bySet := make([]*string, p.view.classes), make([]*verdict, len(c.taintSets))
	return func(node node) verdict {
		class := p.view.classOf[node.index]
		if byClass[class] == nil {
			byClass[class] = new(p.unmet(node))
		}
		if reason := *byClass[class]; reason != "" {
			return verdict{reason: reason}
		}
		if bySet[node.taintSet] == nil {
			bySet[node.taintSet] = new(p.judgeTaints(c.taintSets[node.taintSet]))
		}
		return *bySet[node.taintSet]
	}
}

// placed is a cluster with a run's subjects on it.
type placed struct {
	*Cluster
	// pods has an item for each subject, nil if it was not placed.
	pods   []*pods
	groups []NodeGroup
	// faultsOf saves going through the nodes again for each subject.
	faultsOf map[*pods][]fault
}

func (c *Cluster) place(subjects []Subject) placed {
	result := placed{Cluster: c, pods: make([]*pods, len(subjects)), faultsOf: map[*pods][]fault{}}
	if c == nil {
		return result
	}
	distinct := c.distinctPods(subjects, result.pods)
	groups := c.partition(distinct)
	for _, members := range groups {
		result.groups = append(result.groups, c.describeGroup(members))
	}
	for _, p := range distinct {
		judge := c.judge(p)
		p.row = make([]Placement, len(groups))
		for i, members := range groups {
			p.row[i] = judge(members[0]).placement()
		}
	}
	return result
}

// distinctPods fills in each subject's pods, and returns every one of them once.
func (c *Cluster) distinctPods(subjects []Subject, bySubject []*pods) []*pods {
	var distinct []*pods
	seen, views := map[string]*pods{}, map[string]*view{}
	for i, subject := range subjects {
		if !subject.known() {
			continue
		}
		list := filter(subject.onPod(), func(entry toleration.Entry) bool { return entry.Flaw == "" })
		bound := subject.Scheduling != nil && subject.Scheduling.nodeName != "" && !subject.Workload.Row.Daemon
		key := strings.Join([]string{describe(list...), fmt.Sprint(bound), subject.Scheduling.key()}, "\n")
		if seen[key] == nil {
			p := &pods{list: list, tolerations: toleration.Plain(list), bound: bound, view: c.viewFor(subject.Scheduling, views)}
			if !c.imagined {
				p.demands = subject.Scheduling.demands()
			}
			seen[key], distinct = p, append(distinct, p)
		}
		bySubject[i] = seen[key]
	}
	return distinct
}

// partition starts with all nodes in one group, and lets each kind of pods split
// the groups that it does not treat alike. Groups are in the order of their first nodes.
func (c *Cluster) partition(distinct []*pods) [][]node {
	type split struct {
		group int
		verdict
	}
	groupOf, count := make([]int, len(c.nodes)), 1
	for _, p := range distinct {
		judge := c.judge(p)
		first, seen := make([]verdict, count), make([]bool, count)
		splits := map[split]int{}
		for i, node := range c.nodes {
			at := split{groupOf[i], judge(node)}
			if !seen[at.group] {
				first[at.group], seen[at.group] = at.verdict, true
			} else if first[at.group] != at.verdict {
				if splits[at] == 0 {
					splits[at] = count
					count++
				}
				groupOf[i] = splits[at]
			}
		}
	}
	var groups [][]node
	places := make([]int, count)
	for i, node := range c.nodes {
		if places[groupOf[i]] == 0 {
			groups = append(groups, nil)
			places[groupOf[i]] = len(groups)
		}
		members := &groups[places[groupOf[i]]-1]
		*members = append(*members, node)
	}
	return groups
}

func (c *Cluster) describeGroup(members []node) NodeGroup {
	group := NodeGroup{Taints: slices.Clone(c.taintSets[members[0].taintSet])}
	for _, node := range members {
		group.Names = append(group.Names, node.Name)
		group.Taints = slices.DeleteFunc(group.Taints, func(taint corev1.Taint) bool {
			return !slices.Contains(c.taintSets[node.taintSet], taint)
		})
	}
	return group
}
