package pipeline

import (
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// ReadNodes reads files of nodes as manifests are read, an object at a time.
func ReadNodes(paths []string, stdin io.Reader) ([]corev1.Node, error) {
	type located struct {
		workload.Object
		node corev1.Node
	}
	loaded, err := load(paths, stdin)
	if err != nil {
		return nil, err
	}
	var table workload.Table
	everything := manifest.Filter{Wants: func(*manifest.Document, string, string) bool { return true }, IsList: table.IsList}
	found, err := manifest.Scan(loaded, everything, func(object *manifest.Object, root *yaml.Node) ([]located, error) {
		resources, err := table.Read(root, object.FileName(), "")
		nodes := make([]located, len(resources))
		for i, resource := range resources {
			node, err := placement.ReadNode(resource)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", resource.Locate(), err)
			}
			nodes[i] = located{resource.Object, node}
		}
		return nodes, err
	})
	switch fault, inText := errors.AsType[*manifest.Error](err); {
	case inText && fault.NoObject:
		paths = []string{fault.File}
	case inText:
		return nil, fmt.Errorf("%w; %s", err, placement.NodesWayOut)
	case err != nil:
		return nil, err
	}
	var nodes []corev1.Node
	seen := map[string]bool{}
	for _, one := range slices.Concat(found...) {
		if seen[one.Name] {
			return nil, fmt.Errorf("%s: is there twice; give each node once", one.Locate())
		}
		nodes, seen[one.Name] = append(nodes, one.node), true
	}
	if nodes == nil {
		return nil, fmt.Errorf("there is no Node in %s; %s", terminal.Safe(terminal.Or(paths)), placement.NodesWayOut)
	}
	return nodes, nil
}
