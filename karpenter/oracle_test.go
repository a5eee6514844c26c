package karpenter

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

const (
	instanceCPU = "karpenter.k8s.aws/instance-cpu"
	ebsZone     = "topology.ebs.csi.aws.com/zone"
)

// actAsAWSProvider registers those of the provider's labels that are drawn.
func actAsAWSProvider() {
	v1.WellKnownLabels.Insert(instanceCPU)
	v1.NormalizedLabels[ebsZone] = corev1.LabelTopologyZone
}

// A question is whether a pool can make a node for a pod that has at most one required term.
type question struct {
	pod  *corev1.Pod
	term *corev1.NodeSelectorTerm
	pool *v1.NodePool
	// offered is what the pool says of its nodes' labels.
	offered scheduling.Requirements
	refused bool
}

// A difference is a point on which tolerate departs from the scheduling package on purpose.
type difference struct {
	name   string
	adjust func(*question)
}

var differences = []difference{{
	// The node class decides it, and is not in the file.
	"an open OS is Linux", func(q *question) {
		if !q.offered.Has(corev1.LabelOSStable) {
			q.offer(corev1.LabelOSStable, "linux")
		}
	},
}, {
	// Karpenter learns this and the next from its instance types.
	"a node runs Linux or Windows", func(q *question) { q.offer(corev1.LabelOSStable, "linux", "windows") },
}, {
	"every node has an OS, a zone, a region, an instance type, an architecture and a capacity type", func(q *question) {
		for _, key := range []string{corev1.LabelOSStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelInstanceTypeStable, corev1.LabelArchStable, v1.CapacityTypeLabelKey} {
			q.refused = q.refused || !q.canHave(key)
		}
	},
}, {
	// Karpenter's scheduler puts in a placeholder too, outside this package.
	"every node has a host name, and none that a pod could name", func(q *question) { q.offer(corev1.LabelHostname, "placeholder") },
}, {
	"a node that takes pods is labelled as initialized", func(q *question) { q.offer(v1.NodeInitializedLabelKey, "true") },
}, {
	// Karpenter would make a node, and the scheduler would not bind the pod.
	"an empty term fits no node", func(q *question) { q.refused = q.refused || q.term != nil && len(q.term.MatchExpressions) == 0 },
}, {
	// Karpenter merges `In a` and `In b` into DoesNotExist, and `Exists` and `NotIn a` into NotIn, both of which a node without the label meets.
	"a label that must be there still must after its requirements are merged", func(q *question) {
		for _, r := range q.unmerged() {
			if len(r.Values) > 0 && r.Operator == corev1.NodeSelectorOpNotIn || r.Operator == corev1.NodeSelectorOpDoesNotExist {
				continue
			}
			q.refused = q.refused || !q.canHave(cmp.Or(v1.NormalizedLabels[r.Key], r.Key))
		}
	},
}}

func (q *question) offer(key string, values ...string) {
	q.offered.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...))
}

// canHave reports whether the pool can give a label some value that suits the pod.
func (q *question) canHave(key string) bool {
	return (q.offered.Has(key) || v1.WellKnownLabels.Has(key)) && q.offered.Get(key).Intersection(scheduling.NewStrictPodRequirements(q.pod).Get(key)).Len() > 0
}

// unmerged returns the requirements of the pod and the pool as they were written.
func (q *question) unmerged() []corev1.NodeSelectorRequirement {
	var all []corev1.NodeSelectorRequirement
	for _, labels := range []map[string]string{q.pod.Spec.NodeSelector, q.pool.Spec.Template.Labels} {
		for key, value := range labels {
			all = append(all, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
		}
	}
	for _, r := range q.pool.Spec.Template.Spec.Requirements {
		all = append(all, corev1.NodeSelectorRequirement{Key: r.Key, Operator: r.Operator, Values: r.Values})
	}
	if q.term != nil {
		all = append(all, q.term.MatchExpressions...)
	}
	return all
}

// fits asks the package what Karpenter's scheduler asks it, which gives up preferences and tries one term after another.
func fits(pod *corev1.Pod, pool *v1.NodePool, differences []difference) bool {
	template := pool.Spec.Template
	relaxed := append(slices.Clone(pod.Spec.Tolerations), corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectPreferNoSchedule})
	if scheduling.Taints(template.Spec.Taints).Tolerates(relaxed) != nil {
		return false
	}
	return slices.ContainsFunc(byTerm(pod), func(q question) bool {
		q.pool, q.offered = pool, scheduling.NewNodeSelectorRequirementsWithMinValues(template.Spec.Requirements...)
		q.offered.Add(scheduling.NewLabelRequirements(template.Labels).Values()...)
		q.offer(v1.NodePoolLabelKey, pool.Name)
		q.offer(v1.NodeClassLabelKey(template.Spec.NodeClassRef.GroupKind()), template.Spec.NodeClassRef.Name)
		for _, difference := range differences {
			difference.adjust(&q)
		}
		return !q.refused && q.offered.IsCompatible(scheduling.NewStrictPodRequirements(q.pod), scheduling.AllowUndefinedWellKnownLabels)
	})
}

func byTerm(pod *corev1.Pod) []question {
	required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return []question{{pod: pod}}
	}
	var questions []question
	for _, term := range required.NodeSelectorTerms {
		alone := pod.DeepCopy()
		alone.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms = []corev1.NodeSelectorTerm{term}
		questions = append(questions, question{pod: alone, term: &term})
	}
	return questions
}
