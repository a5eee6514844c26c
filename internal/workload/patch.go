package workload

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// patchDirective is the key by which a strategic merge patch says how to merge the mapping that has it.
const patchDirective = "$patch"

// Patch says which scheduling fields a kustomize patch sets. Its base supplies the others,
// and a list that was added to the patch would replace the base's.
type Patch struct{ tolerations, selector, required, preferred bool }

// AsPatch marks the workloads as those of a patch, and drops the ones whose scheduling it leaves to its base.
func (r *Resource) AsPatch() {
	for i := range r.Workloads {
		f := &r.Workloads[i]
		f.Patch = &Patch{tolerations: overrides(r.Node, f.Path), selector: overrides(r.Node, f.SelectorPath())}
		if affinity := f.AffinityPath(); affinity != nil {
			f.Patch.required, f.Patch.preferred = overrides(r.Node, affinity.Key(requiredField)), overrides(r.Node, affinity.Key(preferredField))
		}
	}
	r.Workloads = slices.DeleteFunc(r.Workloads, func(f Found) bool { return *f.Patch == Patch{} && f.Strays == nil })
}

// overrides reports whether a patch has the field, or takes away a mapping above it: with null, or by replacing it.
// The items of a list count as replaced, since kustomize knows no key to merge a custom resource's by.
func overrides(node *yaml.Node, path yamlnode.Path) bool {
	for depth, step := range path {
		if step.InList || depth > 0 && (yamlnode.IsNull(node) || yamlnode.Text(yamlnode.Get(node, patchDirective)) == "replace") {
			return true
		}
		pair, found := yamlnode.Find(node, step.Key)
		if !found {
			return false
		}
		node = pair.Value
	}
	return path != nil
}

// Confine takes out of the scheduling what the patch has no field for. A nil patch takes nothing.
func (p *Patch) Confine(s Scheduling) Scheduling {
	if p == nil {
		return s
	}
	// The base may meet the selector by the very terms that the patch replaces.
	if !p.selector && p.required && len(s.Selection.Selector) > 0 {
		if folded, err := s.Selection.WithoutSelector(); err == nil {
			s.Selection = folded
		}
	}
	if !p.tolerations {
		s.Tolerations = nil
	}
	if !p.selector {
		s.Selection.Selector = nil
	}
	if !p.required {
		s.Selection.Required = nil
	}
	if !p.preferred {
		s.Selection.Preferred = nil
	}
	return s
}
