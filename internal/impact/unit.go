package impact

import (
	"cmp"

	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// identity pairs a workload with itself in the other state.
type identity struct {
	group, kind, namespace, name, path string
	// repeat counts the earlier ones that agree in all else, as two hooks of one name do.
	repeat int
}

// unit is a topmost owner, with all that it owns.
type unit struct {
	identity
	*entry
	// standsIn is set if the owner is not in the input, and the entry is the first of its objects.
	standsIn bool
	// idle is set for a list that no pod has, or that is absent in favour of a parent's.
	idle bool
	// pod is the next one that it makes, or nil if there is none or its scheduling is not known.
	pod *placement.Pod
	// made holds the pods of the objects that an operator or an absent owner has made, before any rules.
	made    []*placement.Pod
	running []*entry
}

// units returns the state's topmost owners that have pods or will. Namespace is that of objects which name none.
func (s State) units(namespace string) []*unit {
	subjects := make([]check.Subject, len(s.workloads))
	for i, e := range s.workloads {
		subjects[i] = check.Subject{Workload: &e.Workload, Scheduling: e.Scheduling}
	}
	in := check.NewInput(subjects, s.classes)
	var units []*unit
	unitOf, known := make([]*unit, len(subjects)), map[identity]*unit{}
	for i, e := range s.workloads {
		if in.Owners[i] != i || e.Pod.State == workload.Finished || e.MadeBy("Node") {
			continue
		}
		u := &unit{entry: e, pod: in.Pods[i]}
		u.identity, u.standsIn = identify(&e.Workload, namespace)
		for known[u.identity] != nil && !u.standsIn {
			u.repeat++
		}
		if known[u.identity] == nil {
			if u.standsIn || e.Pod.State == workload.Running {
				u.pod = s.successor(&e.Workload)
			}
			inherits := e.Absent == workload.Inherits && e.Same(workload.Scheduling{})
			u.idle = inherits || e.Pod.State == workload.Planned && !in.Expects(i)
			known[u.identity], units = u, append(units, u)
		}
		unitOf[i] = known[u.identity]
	}
	for i, e := range s.workloads {
		u := unitOf[in.Owners[i]]
		if u == nil || e.Pod.State == workload.Finished {
			continue
		}
		if e.Pod.State == workload.Running {
			u.running = append(u.running, e)
		}
		if u.standsIn && in.Owners[i] == i || !u.Row.BuiltIn && e.MadeBy(u.Kind) {
			if pod := s.successor(e.written); pod != nil {
				u.made = append(u.made, pod)
			}
		}
	}
	return units
}

// identify names the controller in the place of an object that has a generated name.
func identify(w *workload.Workload, namespace string) (id identity, standsIn bool) {
	id = identity{group: w.Group(), kind: w.Kind, namespace: cmp.Or(w.Namespace, namespace), name: w.Name, path: w.Path.String()}
	c := w.Pod.Controller
	if c == nil || !w.Is("Pod") && !w.Is("ReplicaSet") && !w.Is("Job") {
		return id, false
	}
	id.group, id.kind, id.name = c.Group, c.Kind, c.Name
	if c.Deployment != "" {
		id.kind, id.name = "Deployment", c.Deployment
	}
	if path := c.BuiltInPath(); path != nil {
		id.path = path.String()
	}
	return id, true
}

// successor returns the pod that takes the place of a running Pod, or the next of another workload.
// Nothing replaces a Pod without a controller, and a DaemonSet's is bound to one node.
func (s State) successor(w *workload.Workload) *placement.Pod {
	next := *w
	switch {
	case w.MadeBy("DaemonSet"), w.Pod.State == workload.Running && w.Pod.Controller == nil:
		return nil
	case w.Pod.State == workload.Running:
		next.Pod.State, next.Pod.NodeName = workload.Planned, ""
	}
	return placement.PodOf(&next, workload.Effective{Scheduling: w.Scheduling}, s.classes)
}

// isBare reports whether it is a Pod that nothing would bring back.
func (u *unit) isBare() bool { return u.Is("Pod") && !u.standsIn }

func (u *unit) onEachNode() bool { return u.OnEachNode() || u.MadeBy("DaemonSet") }

// makesPods is false for what has all the pods that it will ever have, as far as the input shows.
func (u *unit) makesPods() bool {
	return !u.idle && !u.MadeBy("DaemonSet") && (u.standsIn || u.Pod.State != workload.Running)
}
