// Package workload finds the toleration lists in Kubernetes objects, and knows
// where each kind keeps them.
package workload

import (
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// Object names a Kubernetes object and says where it came from.
type Object struct {
	APIVersion, Kind, Namespace string
	// Name is metadata.name, or else metadata.generateName.
	Name string
	// File and Line are zero where unknown. An item of a ResourceList has the
	// File and the Index that its annotations give, and no Line.
	File        string
	Line, Index int
	// Template is the path of the Helm template that rendered the object.
	Template string
}

// String gives the object's kind and name: "Job shop/migrate".
func (o Object) String() string {
	name := o.Name
	if o.Namespace != "" {
		name = o.Namespace + "/" + name
	}
	return terminal.Safe(strings.TrimSpace(o.Kind + " " + name))
}

// Locate is String after the file and line or else the template, where those are known.
func (o Object) Locate() string {
	switch {
	case o.File == "" && o.Template == "":
		return o.String()
	case o.File == "":
		return terminal.Safe(o.Template) + ": " + o.String()
	case o.Line == 0:
		return terminal.Safe(o.File) + ": " + o.String()
	}
	return terminal.Safe(o.File) + ":" + strconv.Itoa(o.Line) + ": " + o.String()
}

// Workload is one toleration list in one object. It holds no nodes, so a run
// can keep every workload and let the parsed documents go.
type Workload struct {
	// Object's Line is that of the list, or of the nearest mapping above it.
	Object
	// Row is the table's row that led here.
	Row *Row
	// Prefix leads from the document's root to the object, and Path from there to the list.
	Prefix, Path yamlnode.Path
	// Hooks holds the object's hook events in their usual spelling, and is nil if it is no hook.
	Hooks []string
	// List is the input's list.
	List []toleration.Entry
	// Malformed says why the list cannot be read or written, if it cannot.
	Malformed string
	// Absent is what an absent or empty list means here.
	Absent Absence
}

// Is reports whether the workload is of the built-in kind.
func (w *Workload) Is(kind string) bool { return w.Row.BuiltIn && w.Kind == kind }

// Decides reports whether the pods get just this list, and not one that a
// parent or their operator supplies in the place of an empty one.
func (w *Workload) Decides(list []toleration.Entry) bool { return len(list) > 0 || w.Absent == Create }

// Resource is one object of a document, with the nodes behind it.
type Resource struct {
	Object
	Node *yaml.Node
	// Listed reports whether the table has the kind, even with no paths.
	Listed    bool
	Workloads []Found
}

// Whole stands for the object itself where a selector needs a workload.
func (r Resource) Whole() Found {
	return Found{Workload: Workload{Object: r.Object, Row: &Row{}, Hooks: readHooks(yamlnode.Get(r.Node, "metadata", "annotations"))}}
}

// Found is a workload with the nodes around its list.
type Found struct {
	Workload
	// Holder is the mapping that holds the list, and Owner the one above that.
	// Each is nil if it is still to be created.
	Holder, Owner *yaml.Node
}

// PodLabels returns the labels of the pod template, if the list is in a pod spec.
func (f Found) PodLabels() map[string]string {
	if !f.Row.PodSpec {
		return nil
	}
	return textMap(yamlnode.Get(f.Owner, "metadata", "labels"))
}

// Requests reports whether a container or init container requests or limits the resource.
func (f Found) Requests(resource string) bool {
	for _, field := range []string{"containers", "initContainers"} {
		for _, container := range yamlnode.Items(yamlnode.Get(f.Holder, field)) {
			resources := yamlnode.Get(container, "resources")
			if !yamlnode.IsNull(yamlnode.Get(resources, "requests", resource)) ||
				!yamlnode.IsNull(yamlnode.Get(resources, "limits", resource)) {
				return true
			}
		}
	}
	return false
}

// Labels returns the object's own labels.
func (r Resource) Labels() map[string]string {
	return textMap(yamlnode.Get(r.Node, "metadata", "labels"))
}

// Annotations returns the object's own annotations.
func (r Resource) Annotations() map[string]string {
	return textMap(yamlnode.Get(r.Node, "metadata", "annotations"))
}

func textMap(mapping *yaml.Node) map[string]string {
	pairs := yamlnode.Pairs(mapping)
	texts := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		texts[pair.Name()] = yamlnode.Text(pair.Value)
	}
	return texts
}
