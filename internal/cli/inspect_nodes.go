package cli

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/files"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

const nodesWayOut = "give it the output of `kubectl get nodes -o yaml` or `-o json`"

func (a *app) placementOptions(flags *inspectFlags, args []string) (transform.Options, error) {
	options := transform.Options{Findings: true}
	switch {
	case flags.nodes != nil && flags.taints != nil:
		return options, errors.New("--nodes and --taint do not go together; give real nodes, or the taints of an imagined one")
	case slices.Contains(flags.nodes, ""):
		return options, errors.New("--nodes: is empty, which is often an unset variable; " + nodesWayOut)
	case slices.Contains(flags.nodes, "-") && readsStdin(args):
		return options, errors.New("--nodes: standard input cannot hold both the nodes and the manifests; put one of them in a file")
	case flags.nodes != nil:
		var err error
		if options.Nodes, err = a.readNodes(flags.nodes); err != nil {
			return options, fmt.Errorf("--nodes: %w", err)
		}
	}
	for _, text := range flags.taints {
		taint, err := toleration.ParseNodeTaint(text)
		if err != nil {
			return options, fmt.Errorf("--taint: %w", err)
		}
		options.Taints = append(options.Taints, taint)
	}
	return options, nil
}

func (a *app) readNodes(paths []string) ([]corev1.Node, error) {
	inputs, err := files.ReadManifests(paths, a.stdin)
	if err != nil {
		return nil, err
	}
	var nodes []corev1.Node
	seen := map[string]bool{}
	for _, input := range inputs {
		objects, err := readObjects(input.Name, input.Data)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			node, err := readNode(object)
			if err == nil && seen[node.Name] {
				err = errors.New("is there twice; give each node once")
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", object.Locate(), err)
			}
			nodes, seen[node.Name] = append(nodes, node), true
		}
	}
	if nodes == nil {
		return nil, fmt.Errorf("there is no Node in %s; %s", terminal.Safe(terminal.Or(paths)), nodesWayOut)
	}
	return nodes, nil
}

func readObjects(name string, data []byte) ([]workload.Resource, error) {
	roots, err := yamlnode.ParseAll(data)
	if syntax, ok := errors.AsType[*yamlnode.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s; %s", terminal.Safe(name), syntax.Line, syntax.Message, nodesWayOut)
	} else if err != nil {
		return nil, err
	}
	table := workload.NewTable()
	var objects []workload.Resource
	for _, root := range roots {
		found, err := table.Read(root, name, "")
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// readNode copies what placement reads. It is strict, since a taint that is
// misread would be a taint that every pod seems to tolerate.
func readNode(object workload.Resource) (node corev1.Node, err error) {
	spec := yamlnode.Get(object.Node, "spec")
	cordon, taints := yamlnode.Get(spec, "unschedulable"), yamlnode.Get(spec, "taints")
	switch {
	case object.Kind != "Node":
		return node, errors.New("is not a Node; " + nodesWayOut)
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
	if taint.Key == "" || taint.Effect == "" {
		return taint, errors.New("needs a key and an effect, as in {key: dedicated, effect: NoSchedule}")
	}
	if problems := toleration.Validate(corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}); len(problems) > 0 {
		return taint, problems[0]
	}
	return taint, nil
}
