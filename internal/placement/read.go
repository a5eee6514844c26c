package placement

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// NodesWayOut is the advice for a file that should hold nodes and does not.
const NodesWayOut = "give it the output of `kubectl get nodes -o yaml` or `-o json`, with Karpenter `kubectl get nodes,nodepools -o yaml`; a table or `describe` will not do"

// NodeReader gathers the Nodes and NodePools of some files, and ignores other objects. It is
// strict, since a taint that is misread would be a taint that every pod seems to tolerate.
type NodeReader struct {
	nodes []Node
	files []string
	seen  map[string]bool
}

type located struct {
	workload.Object
	node Node
}

// Read takes a file as manifests are taken, an object at a time.
func (r *NodeReader) Read(name string, data []byte) error {
	r.files = append(r.files, name)
	found, err := scanNodes(name, data)
	switch fault, inText := errors.AsType[*manifest.Error](err); {
	case inText && fault.NoObject:
		return errNoNodes([]string{name})
	case inText:
		// What it says of the text could give away a file that was never meant to be read.
		return fmt.Errorf("%s:%d: cannot be read as YAML or JSON; %s", terminal.Safe(name), fault.Line, NodesWayOut)
	case err != nil:
		return err
	case r.seen == nil:
		r.seen = map[string]bool{}
	}
	for _, one := range slices.Concat(found...) {
		if r.seen[one.node.Name] {
			return fmt.Errorf("%s: is there twice; give each node once", one.Locate())
		}
		r.nodes, r.seen[one.node.Name] = append(r.nodes, one.node), true
	}
	return nil
}

// Nodes returns what has been read. It is an error if there is none.
func (r *NodeReader) Nodes() ([]Node, error) {
	if r.nodes == nil {
		return nil, errNoNodes(r.files)
	}
	return r.nodes, nil
}

func errNoNodes(files []string) error {
	return fmt.Errorf("there is no Node in %s; %s", terminal.Safe(terminal.Or(files)), NodesWayOut)
}

func scanNodes(name string, data []byte) ([][]located, error) {
	file, err := manifest.Load(name, data)
	if err != nil {
		return nil, err
	}
	var table workload.Table
	wanted := func(_ *manifest.Document, apiVersion, kind string) bool {
		return strings.HasPrefix(kind, "Node") || table.IsList(apiVersion, kind)
	}
	return manifest.Scan([]*manifest.File{file}, manifest.Filter{Wants: wanted, IsList: table.IsList}, func(_ *manifest.Object, root *yaml.Node) ([]located, error) {
		resources, err := table.Read(root, name, "")
		var nodes []located
		for _, resource := range resources {
			read := map[string]func(workload.Resource) (Node, error){"/Node": readNode, "karpenter.sh/NodePool": readNodePool}[resource.Group()+"/"+resource.Kind]
			if read == nil {
				continue
			}
			node, err := read(resource)
			if resource.Name == "" {
				err = errors.New("has no name; give it a metadata.name")
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", resource.Locate(), err)
			}
			nodes = append(nodes, located{resource.Object, node})
		}
		return nodes, err
	})
}

func readNode(object workload.Resource) (node Node, err error) {
	node = Node{Name: object.Name, Labels: object.Labels()}
	node.Taints, err = readTaints(yamlnode.Get(object.Node, "spec"), "spec")
	var cordoned bool
	if field := yamlnode.Get(object.Node, "spec", "unschedulable"); !yamlnode.IsNull(field) && field.Decode(&cordoned) != nil {
		return node, errors.New("spec.unschedulable must be true or false, without quotes")
	}
	if cordoned {
		node.Taints = append(node.Taints, toleration.Cordon())
	}
	for name, amount := range yamlnode.TextMap(yamlnode.Get(object.Node, "status", "allocatable")) {
		if node.Resources == nil {
			node.Resources = map[string]bool{}
		}
		if strings.Contains(name, "/") && amount != "0" {
			node.Resources[name] = true
		}
	}
	return node, err
}

// readNodePool leaves out startupTaints, which a pod need not tolerate.
func readNodePool(object workload.Resource) (node Node, err error) {
	const path = "spec.template.spec"
	template := yamlnode.Get(object.Node, "spec", "template")
	node = Node{Name: NodePoolPrefix + object.Name, Labels: yamlnode.TextMap(yamlnode.Get(template, "metadata", "labels"))}
	node.Labels[nodePoolLabel] = object.Name
	conditions, requirements := nodeselect.HavingLabels(node.Labels), yamlnode.Get(template, "spec", "requirements")
	if !yamlnode.IsNull(requirements) && !yamlnode.IsList(requirements) {
		return node, fmt.Errorf("%s.requirements is %s, expected a list", path, yamlnode.Describe(requirements))
	}
	for i, item := range yamlnode.Items(requirements) {
		requirement := readRequirement(item)
		if !(nodeselect.Conditions{requirement}).Possible() || requirement.Key == "" {
			return node, fmt.Errorf("%s.requirements[%d]: no label could meet it; write it as {key: kubernetes.io/arch, operator: In, values: [amd64]}", path, i)
		}
		conditions = append(conditions, requirement)
		if requirement.Operator == corev1.NodeSelectorOpIn && len(requirement.Values) == 1 {
			node.Labels[nodeselect.StableKey(requirement.Key)] = requirement.Values[0]
		}
	}
	node.Space = new(nodeselect.NewSpace(conditions))
	node.Taints, err = readTaints(yamlnode.Get(template, "spec"), path)
	return node, err
}

// readRequirement turns Karpenter's Gte and Lte into the operators that Kubernetes has.
func readRequirement(item *yaml.Node) corev1.NodeSelectorRequirement {
	r := corev1.NodeSelectorRequirement{Key: yamlnode.Text(yamlnode.Get(item, "key")), Operator: corev1.NodeSelectorOperator(yamlnode.Text(yamlnode.Get(item, "operator")))}
	for _, value := range yamlnode.Items(yamlnode.Get(item, "values")) {
		r.Values = append(r.Values, yamlnode.Text(value))
	}
	switch bound, err := strconv.ParseInt(strings.Join(r.Values, ","), 10, 64); {
	case err == nil && r.Operator == "Gte":
		r.Operator, r.Values = corev1.NodeSelectorOpGt, []string{strconv.FormatInt(bound-1, 10)}
	case err == nil && r.Operator == "Lte":
		r.Operator, r.Values = corev1.NodeSelectorOpLt, []string{strconv.FormatInt(bound+1, 10)}
	}
	return r
}

func readTaints(spec *yaml.Node, path string) ([]corev1.Taint, error) {
	list := yamlnode.Get(spec, "taints")
	switch {
	case !yamlnode.IsNull(spec) && !yamlnode.IsMapping(spec):
		return nil, fmt.Errorf("%s is %s, expected a mapping", path, yamlnode.Describe(spec))
	case !yamlnode.IsNull(list) && !yamlnode.IsList(list):
		return nil, fmt.Errorf("%s.taints is %s, expected a list", path, yamlnode.Describe(list))
	}
	var taints []corev1.Taint
	for i, item := range yamlnode.Items(list) {
		text := func(field string) string { return yamlnode.Text(yamlnode.Get(item, field)) }
		taint := corev1.Taint{Key: text("key"), Value: text("value"), Effect: corev1.TaintEffect(text("effect"))}
		if err := toleration.ValidateTaint(taint); err != nil {
			return nil, fmt.Errorf("%s.taints[%d]: %w", path, i, err)
		}
		taints = append(taints, taint)
	}
	return taints, nil
}
