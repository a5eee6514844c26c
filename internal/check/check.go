// Package check says what a cluster will do with the workloads' tolerations:
// where their pods can run, and what will go wrong.
package check

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// Subject is a workload to be judged.
type Subject struct {
	Workload *workload.Workload
	// List is the workload's list after the rules.
	List []toleration.Entry
	// Scheduling may be nil, for pods that ask nothing of a node.
	Scheduling *Scheduling
}

// Finding is something that will go wrong in a cluster, or may.
type Finding struct {
	ID, Severity string
	Object       workload.Object
	// Fix is an item for the part of a rules file that FixSection names, or else a sentence.
	FieldPath, Message, Fix string
	// Subject is an index into Run's subjects, or -1 for a finding of Unreached.
	Subject int
}

// Result is what Run found.
type Result struct {
	// Findings are in the order of their subjects.
	Findings []Finding
	Groups   []NodeGroup
	// Placements has a row for each subject and a column for each group. The row
	// is nil if the subject's list is malformed, or is not what its pods get.
	// Subjects that are placed alike share a row.
	Placements [][]Placement
}

// Run judges the subjects. Without a cluster, it leaves placement out.
func Run(subjects []Subject, cluster *Cluster) Result {
	placed := cluster.place(subjects)
	result := Result{Groups: placed.groups, Placements: make([][]Placement, len(subjects))}
	names := newNamer(subjects)
	shared := sharedTolerations(subjects)
	for i, subject := range subjects {
		faults := subject.listFaults()
		if subject.known() {
			faults = append(faults, subject.hookLacks(shared)...)
		}
		if pods := placed.pods[i]; pods != nil {
			result.Placements[i] = pods.row
			faults = append(faults, placed.faults(pods)...)
		}
		for _, fault := range faults {
			result.Findings = append(result.Findings, Finding{
				ID: fault.id, Severity: severityOf(fault.id, subject.Workload.Row.Daemon),
				Object: subject.Workload.Object, FieldPath: subject.Workload.Path.String(),
				Message: fault.message, Fix: fault.fix.write(names, subject.Workload), Subject: i,
			})
		}
	}
	return result
}

// fault is a finding without its subject.
type fault struct {
	id, message string
	fix         fix
}

// known reports whether the subject's list is what its pods get.
func (s Subject) known() bool { return s.Workload.Malformed == "" && s.Workload.Decides(s.List) }

// onPod returns the list with what the cluster adds to it.
func (s Subject) onPod() []toleration.Entry {
	list := s.List
	if s.Workload.Row.Daemon {
		list = toleration.OnDaemonPod(list, s.Scheduling != nil && s.Scheduling.hostNetwork)
	}
	return toleration.Admitted(list)
}

func cordon() corev1.Taint {
	return corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
}
