package impact

import (
	"maps"

	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// classes holds what each RuntimeClass adds to a pod.
type classes map[string]workload.Scheduling

// or fills in the classes that only the other state shows. `kubectl get all` lists none, though the cluster has them.
func (c classes) or(others classes) classes {
	all := classes{}
	maps.Copy(all, others)
	maps.Copy(all, c)
	return all
}

// successor returns the pod that takes the place of a running Pod, or the next of another workload.
// Nothing replaces a Pod without a controller, and a DaemonSet's is bound to one node.
func (c classes) successor(w *workload.Workload) *placement.Pod {
	if w.MadeBy("DaemonSet") || w.Pod.State == workload.Running && w.Pod.Controller == nil {
		return nil
	}
	if w.Pod.State == workload.Running {
		return c.remade(w, "")
	}
	return c.remade(w, w.Pod.NodeName)
}

// remade returns the pod of a workload that is yet to be scheduled, and has this nodeName.
func (c classes) remade(w *workload.Workload, nodeName string) *placement.Pod {
	next := *w
	next.Pod.State, next.Pod.NodeName = workload.Planned, nodeName
	return placement.PodOf(&next, workload.Effective{Scheduling: w.Scheduling}, c)
}
