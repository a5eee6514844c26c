package check

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

const (
	tolerationsField = "tolerations"
	// mostPaths bounds a finding's length.
	mostPaths = 32
)

// MayHide reports, given a search of a document's text, whether InObject could
// find something in it.
func MayHide(contains func(text string) bool) bool {
	return contains("olerations") || contains("containers")
}

// unreached finds tolerations or a pod template where no rule looks.
func unreached(resource workload.Resource) []fault {
	switch {
	case resource.Listed || resource.Kind == "" || runsNoPods(resource.Object):
		return nil
	case resource.Kind == "ConfigMap" && resource.Group() == "":
		return inConfigMap(resource)
	}
	lists := search(resource.Node)
	if lists.patterns == nil {
		return nil
	}
	fix := Fix{kind: resource.Object, paths: lists.patterns}
	if resource.Group() == "serving.knative.dev" {
		fix.advice = "Knative refuses tolerations unless its kubernetes.podspec-tolerations is enabled"
	}
	paths := terminal.Abridge(convert(lists.patterns, workload.Pattern.String), 3, ", ")
	return []fault{{"this kind is unknown, so no rule reaches " + terminal.Safe(paths), fix, lists.first}}
}

// runsNoPods knows the objects that only speak of pods, as schemas and policies
// do, and those whose tolerations are not a workload's.
func runsNoPods(object workload.Object) bool {
	switch group := object.Group(); group {
	case "apiextensions.k8s.io", "admissionregistration.k8s.io", "node.k8s.io", "resource.k8s.io", "kueue.x-k8s.io",
		"cluster.open-cluster-management.io", "kyverno.io", "policies.kyverno.io", "tolerate.fn":
		return true
	default:
		return strings.HasSuffix(group, ".gatekeeper.sh")
	}
}

func inConfigMap(resource workload.Resource) []fault {
	var faults []fault
	judged := map[*yaml.Node]bool{}
	for _, pair := range yamlnode.Pairs(yamlnode.Get(resource.Node, "data")) {
		value := yamlnode.Resolve(pair.Value)
		if !judged[value] && hidesPods(yamlnode.Text(value)) {
			path := yamlnode.Path{}.Key("data").Key(pair.Name())
			faults = append(faults, fault{
				"the string at " + terminal.Safe(path.String()) + " holds tolerations or a pod template, and no rule reaches into a string",
				Fix{advice: "set the tolerations where this text is made, usually in the chart's values"}, path,
			})
		}
		judged[value] = true
	}
	return faults
}

// hidesPods parses the text if it can. A template does not parse, so there a
// line that is just the field's name has to do.
func hidesPods(text string) bool {
	if !MayHide(func(word string) bool { return strings.Contains(text, word) }) {
		return false
	}
	if roots, err := yamltext.ParseAll([]byte(text)); err == nil {
		return slices.ContainsFunc(roots, func(root *yaml.Node) bool { return search(root).patterns != nil })
	}
	for line := range strings.Lines(text) {
		if field := strings.TrimSpace(line); field == "tolerations:" || field == "containers:" {
			return true
		}
	}
	return false
}

// hiddenLists collects the places that have a toleration list, or room for one.
type hiddenLists struct {
	first    yamlnode.Path
	patterns []workload.Pattern
	// entered keeps the walk to one visit a node, whatever the aliases.
	entered map[*yaml.Node]bool
}

func search(root *yaml.Node) hiddenLists {
	lists := hiddenLists{entered: map[*yaml.Node]bool{}}
	lists.walk(root, nil)
	return lists
}

func (h *hiddenLists) walk(node *yaml.Node, path yamlnode.Path) {
	node = yamlnode.Resolve(node)
	if node == nil || len(node.Content) == 0 || h.entered[node] || len(h.patterns) == mostPaths {
		return
	}
	h.entered[node] = true
	for i, item := range yamlnode.Items(node) {
		h.walk(item, append(path, yamlnode.Step{Index: i, InList: true}))
	}
	for _, pair := range yamlnode.Pairs(node) {
		switch name := pair.Name(); {
		case len(path) == 0 && (name == "status" || name == "metadata"):
		case isTolerationList(name, pair.Value):
			h.add(path.Key(name))
		case name == "containers" && startsWithField(pair.Value, "image"):
			h.add(path.Key(tolerationsField))
		default:
			h.walk(pair.Value, append(path, yamlnode.Step{Key: name}))
		}
	}
}

func isTolerationList(name string, value *yaml.Node) bool {
	if name != tolerationsField && !strings.HasSuffix(name, "Tolerations") {
		return false
	}
	return yamlnode.IsList(value) && len(yamlnode.Items(value)) == 0 ||
		startsWithField(value, "key") || startsWithField(value, "operator")
}

func startsWithField(list *yaml.Node, field string) bool {
	items := yamlnode.Items(list)
	return len(items) > 0 && yamlnode.IsScalar(yamlnode.Get(items[0], field))
}

func (h *hiddenLists) add(path yamlnode.Path) {
	if h.first == nil {
		h.first = path
	}
	if len(h.patterns) < mostPaths && !slices.ContainsFunc(h.patterns, func(p workload.Pattern) bool { return p.Matches(path) }) {
		h.patterns = append(h.patterns, workload.AnyItem(path))
	}
}
