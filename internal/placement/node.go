package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

const (
	// NodePoolPrefix starts the name of a Node that stands for a NodePool.
	NodePoolPrefix = "NodePool/"
	nodePoolLabel  = "karpenter.sh/nodepool"
)

// poolLabels name a node's pool on the providers that have such a label.
var poolLabels = []string{nodePoolLabel, "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool"}

// Node is what placement needs of a node, or of all those that a NodePool could make.
type Node struct {
	Name string
	// Labels holds, for a NodePool, those that all of its nodes have.
	Labels map[string]string
	// Taints counts a cordon as its taint, as the scheduler does.
	Taints []corev1.Taint
	// Resources holds the extended resources that it has. It is nil if that is not known.
	Resources map[string]bool
	// Space is set for a NodePool.
	Space *nodeselect.Space
}

// NodeOf returns what placement needs of a node.
func NodeOf(node corev1.Node) Node {
	n := Node{Name: node.Name, Labels: node.Labels, Taints: slices.Clone(node.Spec.Taints)}
	if node.Spec.Unschedulable {
		n.Taints = append(n.Taints, toleration.Cordon())
	}
	if len(node.Status.Allocatable) > 0 {
		n.Resources = map[string]bool{}
	}
	for name, amount := range node.Status.Allocatable {
		if strings.Contains(string(name), "/") && !amount.IsZero() {
			n.Resources[string(name)] = true
		}
	}
	return n
}

// pool returns the value of the label, or without one of the first of poolLabels. A NodePool that leaves it open is a pool by itself.
func (n *Node) pool(label string) string {
	name := n.Labels[label]
	if label == "" {
		for _, label := range poolLabels {
			name = cmp.Or(name, n.Labels[label])
		}
		if name == "" && n.IsFargate() {
			name = Fargate
		}
	}
	if n.Space != nil {
		return cmp.Or(name, n.Name)
	}
	return name
}

// Has reports whether the node meets the conditions, or some of a NodePool's do.
func (n *Node) Has(conditions nodeselect.Conditions) bool {
	if n.Space != nil {
		return n.Space.Some(nodeselect.Selection{}, conditions)
	}
	return conditions.MetBy(n.Labels)
}

// Lacks reports whether the node is known to have none of an extended resource.
func (n *Node) Lacks(resource string) bool { return n.Resources != nil && !n.Resources[resource] }

// OS is "" for a node that does not say.
func (n *Node) OS() string {
	return cmp.Or(n.Labels[corev1.LabelOSStable], n.Labels["beta.kubernetes.io/os"])
}

// sortedTaints keeps the order of a node's taints from changing a reason.
func sortedTaints(taints []corev1.Taint) []corev1.Taint {
	taints = slices.Clone(taints)
	for i := range taints {
		taints[i].TimeAdded = nil
	}
	slices.SortFunc(taints, func(a, b corev1.Taint) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Effect, b.Effect))
	})
	return slices.Compact(taints)
}
