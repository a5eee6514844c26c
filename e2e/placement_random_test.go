//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
)

// drawnResource is also the key of a taint.
const drawnResource = "example.com/gpu"

// A placementDice draws nodes and pods from a vocabulary so small that they often meet.
type placementDice struct{ *rand.Rand }

func newPlacementDice(seed uint64) placementDice {
	return placementDice{rand.New(rand.NewPCG(seed, seed))}
}

func drawOne[T any](d placementDice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d placementDice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d placementDice) nodeName(nodes int) string { return fmt.Sprintf("drawn-%02d", d.IntN(nodes)) }

func (d placementDice) taint() corev1.Taint {
	if d.oneIn(3) {
		return drawOne(d,
			corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute},
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
			corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeDiskPressure, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeMemoryPressure, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodePIDPressure, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeNetworkUnavailable, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule},
		)
	}
	return corev1.Taint{
		Key: drawOne(d, "dedicated", drawnResource), Value: drawOne(d, "", "a", "b"),
		Effect: drawOne(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule),
	}
}

func (d placementDice) node(index int) testNode {
	node := testNode{name: fmt.Sprintf("drawn-%02d", index), labels: map[string]string{}, cordoned: d.oneIn(6)}
	for _, key := range []string{"zone", "size"} {
		if !d.oneIn(4) {
			node.labels[key] = drawOne(d, "1", "2", "x")
		}
	}
	for range drawOne(d, 0, 1, 1, 1, 2) {
		if taint := d.taint(); !slices.ContainsFunc(node.taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) }) {
			node.taints = append(node.taints, taint)
		}
	}
	if index%5 == 0 {
		node.taints = []corev1.Taint{{Key: drawnResource, Value: "a", Effect: corev1.TaintEffectNoSchedule}}
	}
	if !d.oneIn(3) {
		node.has = []corev1.ResourceName{drawnResource}
	}
	return node
}

func (d placementDice) toleration() corev1.Toleration {
	taint := d.taint()
	toleration := corev1.Toleration{
		Key: taint.Key, Value: taint.Value, Effect: drawOne(d, taint.Effect, ""),
		Operator: drawOne(d, "", corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpExists),
	}
	if d.oneIn(8) {
		toleration.Key, toleration.Operator = "", corev1.TolerationOpExists
	}
	if toleration.Operator == corev1.TolerationOpExists {
		toleration.Value = ""
	}
	if toleration.Effect == corev1.TaintEffectNoExecute && d.oneIn(2) {
		// Long enough that no pod is evicted while the test looks.
		toleration.TolerationSeconds = new(int64(3600))
	}
	return toleration
}

func (d placementDice) term(nodes int) corev1.NodeSelectorTerm {
	var term corev1.NodeSelectorTerm
	for range drawOne(d, 0, 1, 1, 1, 1, 2) {
		requirement := corev1.NodeSelectorRequirement{
			Key:      drawOne(d, "zone", "size"),
			Operator: drawOne[corev1.NodeSelectorOperator](d, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
		}
		switch requirement.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			requirement.Values = drawOne(d, []string{"1"}, []string{"2", "x"})
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			requirement.Values = []string{drawOne(d, "1", "2")}
		}
		term.MatchExpressions = append(term.MatchExpressions, requirement)
	}
	if d.oneIn(5) {
		term.MatchFields = []corev1.NodeSelectorRequirement{{
			Key: "metadata.name", Operator: drawOne[corev1.NodeSelectorOperator](d, "In", "NotIn"), Values: []string{d.nodeName(nodes)},
		}}
	}
	return term
}

func (d placementDice) pod(namespace, name string, nodes int) *corev1.Pod {
	pod := testPod(namespace, name)
	for range d.IntN(5) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, d.toleration())
	}
	if d.oneIn(4) {
		pod.Spec.NodeSelector = map[string]string{drawOne(d, "zone", "size"): drawOne(d, "1", "2")}
	}
	if d.oneIn(2) {
		required := &corev1.NodeSelector{}
		for range 1 + d.IntN(2) {
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, d.term(nodes))
		}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
	pod.Spec.HostNetwork = d.oneIn(2)
	return pod
}

func (d placementDice) runtimeClass(index int) *nodev1.RuntimeClass {
	class := &nodev1.RuntimeClass{Handler: "drawn", Scheduling: &nodev1.Scheduling{}}
	class.APIVersion, class.Kind, class.Name = "node.k8s.io/v1", "RuntimeClass", fmt.Sprint("drawn-", index)
	if index%2 == 0 {
		class.Scheduling.NodeSelector = map[string]string{drawOne(d, "zone", "size"): drawOne(d, "1", "2")}
	}
	for _, key := range []string{"dedicated", drawnResource}[:1+d.IntN(2)] {
		class.Scheduling.Tolerations = append(class.Scheduling.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	return class
}

// admit gives some pods what makes admission change them: one of the classes, or a request for an extended resource.
func (d placementDice) admit(pod *corev1.Pod, classes []*nodev1.RuntimeClass) {
	if d.oneIn(3) {
		pod.Spec.RuntimeClassName = &drawOne(d, classes...).Name
	}
	if d.oneIn(2) {
		container := corev1.Container{Name: "requesting", Image: "example.com/app:1"}
		container.Resources.Limits = corev1.ResourceList{drawnResource: resource.MustParse("1")}
		list := drawOne(d, &pod.Spec.Containers, &pod.Spec.InitContainers)
		*list = append(*list, container)
	}
}

// contradicts reports whether admission refuses the pod for the node selector of its class.
func contradicts(pod *corev1.Pod, classes []*nodev1.RuntimeClass) bool {
	return pod.Spec.RuntimeClassName != nil && slices.ContainsFunc(classes, func(class *nodev1.RuntimeClass) bool {
		return class.Name == *pod.Spec.RuntimeClassName && labels.Conflicts(class.Scheduling.NodeSelector, pod.Spec.NodeSelector)
	})
}
