package workload

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// maxAffinityItems bounds the copy of a node affinity, which aliases could make
// endless. It leaves room to name each node of the largest cluster four times.
const maxAffinityItems = 20_000

// Scheduling is what rules change and checks judge.
type Scheduling struct {
	Tolerations []toleration.Entry
	Selection   nodeselect.Selection
}

// Same reports whether a cluster gets the same from both.
func (s Scheduling) Same(other Scheduling) bool {
	return toleration.SameList(s.Tolerations, other.Tolerations)
}

// Pod is what else bears on where a workload's pods run.
type Pod struct {
	NodeName    string
	HostNetwork bool
}

// ReadPod fills in the workload's Selection and Pod, which a run that is only about tolerations
// can do without. A custom resource's block of settings is taken to use a pod spec's names,
// with nodeAffinity either in the block itself or under affinity.
func (f *Found) ReadPod() {
	var hostNetwork bool
	field := yamlnode.Get(f.Holder, "hostNetwork")
	f.Pod.HostNetwork = yamlnode.IsScalar(field) && field.Decode(&hostNetwork) == nil && hostNetwork
	affinity := yamlnode.Get(f.Holder, "affinity", "nodeAffinity")
	if f.Row.PodSpec {
		f.Pod.NodeName = yamlnode.Text(yamlnode.Get(f.Holder, "nodeName"))
	} else if affinity == nil {
		affinity = yamlnode.Get(f.Holder, "nodeAffinity")
	}
	f.Selection = readSelection(yamlnode.Get(f.Holder, "nodeSelector"), affinity)
}

func readSelection(selector, affinity *yaml.Node) nodeselect.Selection {
	selection := nodeselect.Selection{Selector: yamlnode.TextMap(selector)}
	maps.DeleteFunc(selection.Selector, func(key, value string) bool { return value == "" && len(yamlnode.Get(selector, key).Content) > 0 })
	if required := yamlnode.Get(affinity, "requiredDuringSchedulingIgnoredDuringExecution"); yamlnode.IsMapping(required) {
		reader := affinityReader{budget: maxAffinityItems}
		selection.Required = reader.selector(required)
		if reader.budget < 0 {
			selection.Required, selection.Oversized = nil, true
		}
	}
	return selection
}

type affinityReader struct{ budget int }

func (r *affinityReader) items(node *yaml.Node, field string) []*yaml.Node {
	items := yamlnode.Items(yamlnode.Get(node, field))
	r.budget -= len(items)
	if r.budget < 0 {
		return nil
	}
	return items
}

func (r *affinityReader) selector(node *yaml.Node) *corev1.NodeSelector {
	var selector corev1.NodeSelector
	for _, term := range r.items(node, "nodeSelectorTerms") {
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, corev1.NodeSelectorTerm{
			MatchExpressions: r.requirements(term, "matchExpressions"),
			MatchFields:      r.requirements(term, "matchFields"),
		})
	}
	return &selector
}

func (r *affinityReader) requirements(term *yaml.Node, field string) []corev1.NodeSelectorRequirement {
	var requirements []corev1.NodeSelectorRequirement
	for _, item := range r.items(term, field) {
		requirement := corev1.NodeSelectorRequirement{
			Key:      yamlnode.Text(yamlnode.Get(item, "key")),
			Operator: corev1.NodeSelectorOperator(yamlnode.Text(yamlnode.Get(item, "operator"))),
		}
		for _, value := range r.items(item, "values") {
			requirement.Values = append(requirement.Values, yamlnode.Text(value))
		}
		requirements = append(requirements, requirement)
	}
	return requirements
}
