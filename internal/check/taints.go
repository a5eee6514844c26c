package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/placement"
)

// isPassing reports whether the taint marks a node that is not ready for work or
// is going away. Tolerating it would not be a cure.
func isPassing(taint corev1.Taint) bool {
	return strings.HasSuffix(taint.Key, "/agent-not-ready") || strings.HasPrefix(taint.Key, "aws-node-termination-handler/") ||
		strings.Contains(taint.Key, "-taint.cluster-autoscaler.kubernetes.io/") || slices.Contains([]string{
		corev1.TaintNodeUnschedulable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeOutOfService,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable,
		"node.cloudprovider.kubernetes.io/shutdown", "node.cloudprovider.kubernetes.io/uninitialized", "ToBeDeletedByClusterAutoscaler",
		"karpenter.sh/disrupted", "karpenter.sh/disruption", "karpenter.sh/unregistered", "cloud.google.com/impending-node-termination",
	}, taint.Key)
}

// purpose is what a node is set aside for. An operator would open one for an ordinary pod in this order.
type purpose uint8

const (
	general purpose = iota
	system
	accelerators
	sandbox
	otherArchitecture
	// otherOS cannot run the pod at all.
	otherOS
)

func (p purpose) String() string {
	return []string{"", "the system", "GPUs", "sandboxed or virtual nodes", "another architecture", "another OS"}[p]
}

// purposeOf says what a node is for, as far as the pod has not asked for just that.
func purposeOf(site *placement.Site, blocking []corev1.Taint, pod *placement.Pod) purpose {
	has := func(words ...string) bool {
		return slices.ContainsFunc(blocking, func(taint corev1.Taint) bool {
			text := strings.ToLower(taint.Key + "=" + taint.Value)
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
		})
	}
	switch architecture := site.Labels[corev1.LabelArchStable]; {
	case !pod.NamesOS() && (site.OS() == string(corev1.Windows) || has("os=windows")):
		return otherOS
	case !pod.Asks(corev1.LabelArchStable) && (architecture != "" && architecture != "amd64" || has("arch=")):
		return otherArchitecture
	case has("sandbox", "virtual-kubelet", "=fargate"):
		return sandbox
	case pod.Resources == nil && has("gpu", "/tpu", "/neuron"):
		return accelerators
	case has("criticaladdonsonly", "node-role.kubernetes.io/", "gke-managed-components", "=system"):
		return system
	}
	return general
}
