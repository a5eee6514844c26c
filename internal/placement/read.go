package placement

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// NodesWayOut is the advice for a file that should hold nodes and does not.
const NodesWayOut = "give it the output of `kubectl get nodes -o yaml` or `-o json`"

// ReadNode copies what placement reads. It is strict, since a taint that is
// misread would be a taint that every pod seems to tolerate.
func ReadNode(object workload.Resource) (node corev1.Node, err error) {
	spec := yamlnode.Get(object.Node, "spec")
	cordon, taints := yamlnode.Get(spec, "unschedulable"), yamlnode.Get(spec, "taints")
	switch {
	case object.Kind != "Node":
		return node, errors.New("is not a Node; " + NodesWayOut)
	case object.Name == "":
		return node, errors.New("has no name; give it a metadata.name")
	case !yamlnode.IsNull(spec) && !yamlnode.IsMapping(spec):
		return node, fmt.Errorf("spec is %s, expected a mapping", yamlnode.Describe(spec))
	case !yamlnode.IsNull(cordon) && cordon.Decode(&node.Spec.Unschedulable) != nil:
		return node, errors.New("spec.unschedulable must be true or false, without quotes")
	case !yamlnode.IsNull(taints) && !yamlnode.IsList(taints):
		return node, fmt.Errorf("spec.taints is %s, expected a list", yamlnode.Describe(taints))
	}
	node.Name, node.Labels = object.Name, object.Labels()
	for i, item := range yamlnode.Items(taints) {
		taint, err := readTaint(item)
		if err != nil {
			return node, fmt.Errorf("spec.taints[%d]: %w", i, err)
		}
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
	return node, nil
}

func readTaint(item *yaml.Node) (corev1.Taint, error) {
	text := func(field string) string { return yamlnode.Text(yamlnode.Get(item, field)) }
	taint := corev1.Taint{Key: text("key"), Value: text("value"), Effect: corev1.TaintEffect(text("effect"))}
	return taint, toleration.ValidateTaint(taint)
}
