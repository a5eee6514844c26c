// Package check says what will go wrong with the workloads' scheduling in a cluster, and how to mend it.
package check

import (
	"cmp"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// Subject is a workload to be judged.
type Subject struct {
	Workload *workload.Workload
	// Scheduling is the workload's after the rules.
	workload.Scheduling
}

// Finding is something that will go wrong in a cluster, or may.
type Finding struct {
	ID, Severity string
	Object       workload.Object
	Path         yamlnode.Path
	Message      string
	Fix          Fix
	// Subject is an index into Run's subjects, or -1 for a finding of InObject.
	Subject int
}

// Result is what Run found.
type Result struct {
	// Findings are in the order of their subjects.
	Findings []Finding
	Groups   []placement.NodeGroup
	// Fits has an item for each subject. It is nil without a cluster, and where the pods' scheduling is not known.
	Fits []*placement.Fit
}

// fault is what a definition's test finds. Its path and line are set only where they are not its subject's.
type fault struct {
	message string
	fix     Fix
	path    yamlnode.Path
	line    int
}

// trial is a subject with what the tests need to know of the rest of the run.
type trial struct {
	Subject
	// pod is nil where the pods' scheduling is not known.
	pod *placement.Pod
	// shared holds the tolerations that all ordinary workloads have.
	shared []toleration.Entry
}

// Run judges the subjects. With a nil cluster, it leaves placement out.
func Run(subjects []Subject, cluster *placement.Cluster) Result {
	result := Result{Fits: make([]*placement.Fit, len(subjects))}
	pods := make([]*placement.Pod, len(subjects))
	for i, subject := range subjects {
		pods[i] = placement.PodOf(subject.Workload, subject.Scheduling)
	}
	if cluster != nil {
		result.Fits, result.Groups = cluster.Place(pods)
	}
	names, shared := newNamer(subjects), sharedTolerations(subjects, pods)
	// Pods that are alike share a fit, and its tests go through all nodes.
	ofFit := map[*placement.Fit][][]fault{nil: make([][]fault, len(Definitions))}
	for i, subject := range subjects {
		w, fit := subject.Workload, result.Fits[i]
		if ofFit[fit] == nil {
			ofFit[fit] = testFit(fit)
		}
		for d, definition := range Definitions {
			faults := ofFit[fit][d]
			if definition.ofWorkload != nil {
				faults = definition.ofWorkload(trial{subject, pods[i], shared})
			}
			for _, fault := range faults {
				fault.fix.target = names.target(w)
				object := w.Object
				object.Line = cmp.Or(fault.line, object.Line)
				result.Findings = append(result.Findings, Finding{definition.ID, definition.severityFor(w), object, w.Path, fault.message, fault.fix, i})
			}
		}
	}
	return result
}

// testFit returns the faults of a fit, for each of the definitions.
func testFit(fit *placement.Fit) [][]fault {
	faults := make([][]fault, len(Definitions))
	for d, definition := range Definitions {
		if definition.ofFit != nil {
			faults[d] = definition.ofFit(fit)
		}
	}
	return faults
}

// InObject returns the findings that need an object's nodes, and none of the other objects.
func InObject(resource workload.Resource) []Finding {
	var findings []Finding
	for _, definition := range Definitions {
		if definition.ofObject == nil {
			continue
		}
		for _, fault := range definition.ofObject(resource) {
			findings = append(findings, Finding{definition.ID, definition.Severity, resource.Object, fault.path, fault.message, fault.fix, -1})
		}
	}
	return findings
}

func found(message string, fix Fix) []fault { return []fault{{message: message, fix: fix}} }

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func convert[From, To any](items []From, each func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = each(item)
	}
	return converted
}
