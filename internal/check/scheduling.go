package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// maxAffinityItems bounds the copy of a node affinity, which aliases could make
// endless. It leaves room to name each node of the largest cluster four times.
const maxAffinityItems = 20_000

// Scheduling is what pods ask of a node, besides their tolerations.
type Scheduling struct {
	nodeName     string
	nodeSelector map[string]string
	affinity     *corev1.NodeSelector
	oversized    bool
	hostNetwork  bool
}

// ReadScheduling copies the fields beside a workload's list. A custom resource's
// block of settings is taken to use a pod spec's names, with nodeAffinity either
// in the block itself or under affinity.
func ReadScheduling(found workload.Found) *Scheduling {
	holder := found.Holder
	var s Scheduling
	if field := yamlnode.Get(holder, "hostNetwork"); yamlnode.IsScalar(field) {
		var on bool
		s.hostNetwork = field.Decode(&on) == nil && on
	}
	if found.Row.PodSpec {
		s.nodeName = yamlnode.Text(yamlnode.Get(holder, "nodeName"))
	}
	for _, pair := range yamlnode.Pairs(yamlnode.Get(holder, "nodeSelector")) {
		if yamlnode.IsMapping(pair.Value) || yamlnode.IsList(pair.Value) {
			continue
		}
		if s.nodeSelector == nil {
			s.nodeSelector = map[string]string{}
		}
		s.nodeSelector[pair.Name()] = yamlnode.Text(pair.Value)
	}
	affinity := yamlnode.Get(holder, "affinity", "nodeAffinity")
	if affinity == nil && !found.Row.PodSpec {
		affinity = yamlnode.Get(holder, "nodeAffinity")
	}
	if required := yamlnode.Get(affinity, "requiredDuringSchedulingIgnoredDuringExecution"); yamlnode.IsMapping(required) {
		reader := affinityReader{budget: maxAffinityItems}
		if s.affinity = reader.selector(required); reader.budget < 0 {
			s.affinity, s.oversized = nil, true
		}
	}
	return &s
}

type affinityReader struct{ budget int }

func (r *affinityReader) items(node *yaml.Node, field string) []*yaml.Node {
	items := yamlnode.Items(yamlnode.Get(node, field))
	if r.budget -= len(items); r.budget < 0 {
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

// key is the same for two that ask the same.
func (s *Scheduling) key() string {
	if s == nil {
		return ""
	}
	var terms []corev1.NodeSelectorTerm
	if s.affinity != nil {
		terms = s.affinity.NodeSelectorTerms
	}
	return fmt.Sprintf("%q %q %t %q %t", s.nodeName, s.nodeSelector, s.affinity != nil, terms, s.oversized)
}

// reads returns the labels of a node that the demands look at, and whether they look at its name.
func (s *Scheduling) reads() (labels []string, name bool) {
	if s == nil {
		return nil, false
	}
	labels, name = slices.Collect(maps.Keys(s.nodeSelector)), s.nodeName != ""
	if s.affinity != nil {
		for _, term := range s.affinity.NodeSelectorTerms {
			name = name || len(term.MatchFields) > 0
			for _, requirement := range term.MatchExpressions {
				labels = append(labels, requirement.Key)
			}
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels), name
}

// demand is one thing that pods ask of a node, and the reason to give for a node that lacks it.
type demand struct {
	met    func(*corev1.Node) bool
	reason string
}

// demands splits the node selector by label, so that a reason can name the one that is missing.
func (s *Scheduling) demands() []demand {
	if s == nil {
		return nil
	}
	var demands []demand
	if s.nodeName != "" {
		named := func(node *corev1.Node) bool { return node.Name == s.nodeName }
		demands = append(demands, demand{named, "nodeName " + terminal.Safe(s.nodeName)})
	}
	for _, label := range slices.Sorted(maps.Keys(s.nodeSelector)) {
		value := s.nodeSelector[label]
		demands = append(demands, demand{matcher(map[string]string{label: value}, nil), terminal.Safe("node selector " + label + "=" + value)})
	}
	if s.affinity != nil {
		affinity := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: s.affinity}}
		demands = append(demands, demand{matcher(nil, affinity), "node affinity " + terminal.Safe(describeAffinity(s.affinity))})
	}
	if s.oversized {
		never := func(*corev1.Node) bool { return false }
		demands = append(demands, demand{never, fmt.Sprintf("node affinity too large to judge (over %d items)", maxAffinityItems)})
	}
	return demands
}

func matcher(selector map[string]string, affinity *corev1.Affinity) func(*corev1.Node) bool {
	required := nodeaffinity.NewRequiredNodeAffinity(selector, affinity)
	return func(node *corev1.Node) bool {
		// As in the scheduler, a term that does not parse matches no node.
		matches, _ := required.Match(node)
		return matches
	}
}

func describeAffinity(selector *corev1.NodeSelector) string {
	const mostTerms, mostValues = 3, 4
	var terms []string
	for _, term := range selector.NodeSelectorTerms {
		var parts []string
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			part := requirement.Key + " " + string(requirement.Operator)
			if len(requirement.Values) > 0 {
				part += " (" + abridge(requirement.Values, mostValues, ", ") + ")"
			}
			parts = append(parts, part)
		}
		if parts != nil {
			terms = append(terms, strings.Join(parts, " and "))
		}
	}
	if terms == nil {
		return "without terms"
	}
	return abridge(terms, mostTerms, ", or ")
}

// abridge joins the first few texts and counts the rest.
func abridge(texts []string, most int, separator string) string {
	if len(texts) <= most {
		return strings.Join(texts, separator)
	}
	return fmt.Sprintf("%s%s%d more", strings.Join(texts[:most], separator), separator, len(texts)-most)
}
