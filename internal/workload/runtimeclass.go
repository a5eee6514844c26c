package workload

import "github.com/tolerate-fn/tolerate/internal/yamlnode"

// RuntimeClassKind is the kind of object whose scheduling admission merges into the pods that name it.
const RuntimeClassKind = "RuntimeClass"

// RuntimeClass returns what the object adds to such pods, if it is a RuntimeClass.
func (r Resource) RuntimeClass() (adds Scheduling, ok bool) {
	if r.Kind != RuntimeClassKind || r.Group() != "node.k8s.io" {
		return adds, false
	}
	scheduling := yamlnode.Get(r.Node, "scheduling")
	adds.Tolerations, _ = readList(yamlnode.Get(scheduling, tolerationsField))
	adds.Selection = readSelection(scheduling, yamlnode.Path{{Key: selectorField}}, nil)
	return adds, true
}
