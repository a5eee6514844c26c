package karpenter

import (
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// dice draws pools and pods from a vocabulary so small that they often meet.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

type label struct {
	key    string
	values []string
}

var (
	// customLabels are those that a pool may also set outright.
	customLabels = []label{{"team", []string{"a", "b", "c"}}, {"example.com/tier", []string{"1", "2", "3"}}}
	poolLabels   = append([]label{
		{corev1.LabelTopologyZone, []string{"east", "west", "north"}},
		{corev1.LabelFailureDomainBetaZone, []string{"east", "west"}},
		{corev1.LabelArchStable, []string{"amd64", "arm64"}},
		{corev1.LabelOSStable, []string{"linux", "windows"}},
		{corev1.LabelInstanceTypeStable, []string{"small", "large"}},
		{v1.CapacityTypeLabelKey, []string{"spot", "on-demand"}},
		{instanceCPU, []string{"1", "2", "3", "4"}},
	}, customLabels...)
	podLabels = slices.Concat(poolLabels, customLabels, []label{
		{"beta.kubernetes.io/os", []string{"linux", "windows", "other"}},
		{"beta.kubernetes.io/arch", []string{"amd64", "arm64"}},
		{corev1.LabelInstanceType, []string{"small", "large"}},
		{corev1.LabelTopologyRegion, []string{"here"}},
		{corev1.LabelWindowsBuild, []string{"10.0.20348"}},
		{corev1.LabelHostname, []string{"node-1", "pool-00"}},
		{v1.NodePoolLabelKey, []string{"pool-00", "pool-01"}},
		{v1.NodeInitializedLabelKey, []string{"true"}},
		{ebsZone, []string{"east", "west"}},
		{"karpenter.k8s.aws/ec2nodeclass", []string{"default", "large-disk"}},
		{"eks.amazonaws.com/nodegroup", []string{"system"}},
		{"eks.amazonaws.com/capacityType", []string{"SPOT"}},
		{"eks.amazonaws.com/compute-type", []string{"fargate", "auto"}},
		{"kubernetes.azure.com/agentpool", []string{"system"}},
	})
)

func (d dice) requirement(labels []label, comparisons ...corev1.NodeSelectorOperator) corev1.NodeSelectorRequirement {
	l := oneOf(d, labels...)
	r := corev1.NodeSelectorRequirement{Key: l.key, Operator: oneOf[corev1.NodeSelectorOperator](d, "In", "In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist")}
	switch {
	case l.values[0] == "1" && d.oneIn(2):
		r.Operator, r.Values = oneOf(d, comparisons...), []string{oneOf(d, l.values...)}
	case r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpNotIn:
		r.Values = slices.Compact([]string{oneOf(d, l.values...), oneOf(d, l.values...)})
	}
	return r
}

func (d dice) taint() corev1.Taint {
	return corev1.Taint{
		Key: oneOf(d, "dedicated", "example.com/level"), Value: oneOf(d, "", "1", "3"),
		Effect: oneOf(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule),
	}
}

func (d dice) pool(index int) *v1.NodePool {
	pool := &v1.NodePool{}
	pool.APIVersion, pool.Kind, pool.Name = "karpenter.sh/v1", "NodePool", fmt.Sprintf("pool-%02d", index)
	template := &pool.Spec.Template
	template.Spec.NodeClassRef = &v1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: oneOf(d, "default", "large-disk")}
	if l := oneOf(d, customLabels...); d.oneIn(2) {
		template.Labels = map[string]string{l.key: oneOf(d, l.values...)}
	}
	for range d.IntN(6) {
		r := d.requirement(poolLabels, "Gt", "Lt", v1.NodeSelectorOpGte, v1.NodeSelectorOpLte)
		switch {
		// No instance type would suit such a pool.
		case r.Operator == corev1.NodeSelectorOpDoesNotExist && !slices.ContainsFunc(customLabels, func(l label) bool { return l.key == r.Key }):
			continue
		// Karpenter takes an empty NotIn, and values beside Exists, where a pod may have neither.
		case r.Operator == corev1.NodeSelectorOpExists && d.oneIn(3):
			r.Operator = corev1.NodeSelectorOpNotIn
		case r.Operator == corev1.NodeSelectorOpExists && d.oneIn(2):
			r.Values = []string{"ignored"}
		}
		template.Spec.Requirements = append(template.Spec.Requirements, v1.NodeSelectorRequirementWithMinValues{Key: r.Key, Operator: r.Operator, Values: r.Values})
	}
	for range oneOf(d, 0, 0, 1, 1, 2) {
		template.Spec.Taints = append(template.Spec.Taints, d.taint())
	}
	if d.oneIn(3) {
		template.Spec.StartupTaints = []corev1.Taint{{Key: "example.com/agent-not-ready", Effect: corev1.TaintEffectNoExecute}}
	}
	return pool
}

func (d dice) toleration() corev1.Toleration {
	taint := d.taint()
	t := corev1.Toleration{Key: taint.Key, Effect: oneOf(d, taint.Effect, ""), Operator: oneOf[corev1.TolerationOperator](d, "", "Equal", "Exists", "Exists", "Gt", "Lt")}
	switch t.Operator {
	case corev1.TolerationOpExists:
		t.Key = oneOf(d, t.Key, t.Key, "")
	case corev1.TolerationOpGt, corev1.TolerationOpLt:
		t.Value = "2"
	default:
		t.Value = taint.Value
	}
	if t.Effect == corev1.TaintEffectNoExecute && d.oneIn(2) {
		t.TolerationSeconds = new(int64(60))
	}
	return t
}

func (d dice) term() corev1.NodeSelectorTerm {
	var term corev1.NodeSelectorTerm
	for range oneOf(d, 0, 1, 1, 1, 1, 1, 2, 2, 3) {
		term.MatchExpressions = append(term.MatchExpressions, d.requirement(podLabels, "Gt", "Lt"))
	}
	return term
}

func (d dice) pod(index int) *corev1.Pod {
	pod := &corev1.Pod{}
	pod.APIVersion, pod.Kind, pod.Name = "v1", "Pod", fmt.Sprintf("pod-%03d", index)
	for range d.IntN(5) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, d.toleration())
	}
	pod.Spec.NodeSelector = map[string]string{}
	for range oneOf(d, 0, 0, 1, 1, 2) {
		l := oneOf(d, podLabels...)
		pod.Spec.NodeSelector[l.key] = oneOf(d, l.values...)
	}
	affinity := &corev1.NodeAffinity{}
	if !d.oneIn(4) {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{d.term(), d.term()}[:1+d.IntN(2)]}
	}
	if d.oneIn(4) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: d.term()}}
	}
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity}
	return pod
}
