package check

import (
	"maps"
	"math/bits"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/toleration"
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

// purpose is the set of what a node is set aside for. An operator would open the least for an ordinary pod.
type purpose uint8

const (
	general purpose = 0
	system  purpose = 1 << (iota - 1)
	accelerators
	sandbox
	otherArchitecture
	// unready is of a node that is not ready or is going away, even if the pod tolerates that.
	unready
	// otherOS cannot run the pod at all.
	otherOS
)

func (p purpose) has(one purpose) bool { return p&one != 0 }

// String names the weightiest.
func (p purpose) String() string {
	return []string{"", "the system", "GPUs", "sandboxed or virtual nodes", "another architecture", "repair or removal", "another OS"}[bits.Len8(uint8(p))]
}

// likeness is the same for sites that have the same taints and the same purpose.
type likeness struct {
	make             int
	os, architecture string
	fargate          bool
}

func likenessOf(site *placement.Site) likeness {
	return likeness{site.Make, site.OS(), site.Labels[corev1.LabelArchStable], site.IsFargate()}
}

// purposeOf says what a node is for, as far as the pod has not asked for just that.
func purposeOf(site *placement.Site, blocking []corev1.Taint, fit *placement.Fit) purpose {
	signs := strings.ToLower(strings.Join(append(toleration.FormatTaints(blocking), slices.Collect(maps.Keys(site.Resources))...), " "))
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(signs, word) })
	}
	architecture, all := site.Labels[corev1.LabelArchStable], general
	for one, holds := range map[purpose]bool{
		otherOS:           !fit.NamesOS() && (site.OS() == string(corev1.Windows) || has("os=windows")),
		otherArchitecture: !fit.Asks(corev1.LabelArchStable) && (architecture != "" && architecture != fit.Cluster.Architecture || has("arch=")),
		unready:           slices.ContainsFunc(site.Taints, isPassing),
		sandbox:           has("sandbox", "virtual-kubelet"),
		accelerators:      fit.Resources == nil && has("gpu", "/tpu", "/neuron"),
		system:            has("criticaladdonsonly", "node-role.kubernetes.io/", "gke-managed-components", "=system"),
	} {
		if holds {
			all |= one
		}
	}
	return all
}
