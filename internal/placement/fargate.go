package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// Fargate is the value of ComputeTypeLabel on a node that EKS makes for one pod, which a Fargate profile has
// picked by its namespace and labels. Tolerations have no part in that, and the node takes no second pod.
const Fargate = "fargate"

var fargateTaint = corev1.Taint{Key: ComputeTypeLabel, Value: Fargate, Effect: corev1.TaintEffectNoSchedule}

// IsFargate reports whether the node is Fargate's.
func (n *Node) IsFargate() bool {
	return n.Labels[ComputeTypeLabel] == Fargate || slices.Contains(n.Taints, fargateTaint)
}

// isForFargate takes a toleration that names Fargate's taint as its author's word that there is a profile.
func (p *Pod) isForFargate() bool {
	return p.Observed.Profiled || slices.ContainsFunc(p.counted, func(entry toleration.Entry) bool {
		return entry.Key != "" && entry.Tolerates(fargateTaint)
	})
}

// RestsOnProfile reports whether the pod selects only Fargate's nodes, and no profile is known to take it.
func (f *Fit) RestsOnProfile() bool {
	f.judge()
	return slices.ContainsFunc(f.standings, func(s Standing) bool { return s.MayBeProfiled }) &&
		!slices.ContainsFunc(f.standings, func(s Standing) bool { return !s.MayBeProfiled && s.Obstacle != Demand })
}
