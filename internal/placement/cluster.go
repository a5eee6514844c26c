// Package placement holds nodes, and says where among them a pod can run and stay.
package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// Cluster is the nodes to place pods on.
type Cluster struct {
	nodes []node
	// taintSets holds each distinct list of taints once.
	taintSets [][]corev1.Taint
	// Imagined is set if there is one node, which meets every demand.
	Imagined bool
}

type node struct {
	*corev1.Node
	index, taintSet int
}

// NewCluster returns the cluster of these nodes, which it keeps and never changes.
func NewCluster(nodes []corev1.Node) *Cluster {
	cluster := &Cluster{nodes: make([]node, len(nodes))}
	sets := map[string]int{}
	for i := range nodes {
		taints := taintsOf(&nodes[i])
		key := fmt.Sprintf("%q", toleration.FormatTaints(taints))
		set, seen := sets[key]
		if !seen {
			set = len(cluster.taintSets)
			sets[key] = set
			cluster.taintSets = append(cluster.taintSets, taints)
		}
		cluster.nodes[i] = node{&nodes[i], i, set}
	}
	return cluster
}

// TaintedNode returns a cluster of one node, called "node", that has these
// taints and fits every node name, selector and affinity. Without taints it returns nil.
func TaintedNode(taints []corev1.Taint) *Cluster {
	if len(taints) == 0 {
		return nil
	}
	only := corev1.Node{Spec: corev1.NodeSpec{Taints: taints}}
	only.Name = "node"
	cluster := NewCluster([]corev1.Node{only})
	cluster.Imagined = true
	return cluster
}

// taintsOf counts a cordon as its taint, as the scheduler does. The taints are
// sorted, so that their order on a node does not change a reason.
func taintsOf(node *corev1.Node) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range node.Spec.Taints {
		taint.TimeAdded = nil
		taints = append(taints, taint)
	}
	if node.Spec.Unschedulable {
		taints = append(taints, toleration.Cordon())
	}
	slices.SortFunc(taints, func(a, b corev1.Taint) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Effect, b.Effect))
	})
	return slices.Compact(taints)
}

// A view puts nodes in one class if they agree in all that some demands read,
// so that the scheduler's matching runs once a class and not once a node.
type view struct {
	classOf []int
	classes int
}

// viewFor keeps views in known, since most workloads read the same few labels.
func (c *Cluster) viewFor(pod Pod, known map[string]*view) *view {
	labels, name := pod.Selection.Reads()
	name = name || pod.NodeName != ""
	key := fmt.Sprintf("%q %t", labels, name)
	if known[key] != nil {
		return known[key]
	}
	v := &view{classOf: make([]int, len(c.nodes))}
	classes := map[string]int{}
	var seen []byte
	for i, node := range c.nodes {
		seen = seen[:0]
		if name {
			seen = strconv.AppendQuote(seen, node.Name)
		}
		for _, label := range labels {
			seen = append(seen, ',')
			if value, has := node.Labels[label]; has {
				seen = strconv.AppendQuote(seen, value)
			}
		}
		class, old := classes[string(seen)]
		if !old {
			class = len(classes)
			classes[string(seen)] = class
		}
		v.classOf[i] = class
	}
	v.classes, known[key] = len(classes), v
	return v
}
