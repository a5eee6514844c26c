package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// Obstacle is what keeps a pod off a node. Each is looked for only if there is none of the kinds before it.
type Obstacle uint8

// The obstacles.
const (
	None     Obstacle = iota
	Demand            // its node name, selector, affinity or OS, against which no toleration helps
	Taint             // or a cordon
	Resource          // an extended resource that the node lacks
)

// Standing is how a pod fares on one node.
type Standing struct {
	Obstacle Obstacle
	// Reason names the obstacle, safe for a terminal.
	Reason string
	// Timed is set if the pod is scheduled, and then evicted after Seconds.
	Timed   bool
	Seconds int64
	// Assumed is set if the pod fits only where a taint named after a resource that it requests is tolerated for it.
	Assumed bool
	// Uncertain is set if the answer rests on that, or on anything else that cannot be seen.
	Uncertain bool
}

// Fits reports whether the pod can be scheduled.
func (s Standing) Fits() bool { return s.Obstacle == None }

// Fit is how one pod, or any like it, fares in a cluster.
type Fit struct {
	*Pod
	Cluster *Cluster

	demands []nodeselect.Demand
	view    *view
}

// Placer gives pods that a scheduler cannot tell apart the same Fit.
type Placer struct {
	cluster *Cluster
	fits    map[string]*Fit
	views   map[string]*view
}

// Placer returns a new one, for use by one goroutine.
func (c *Cluster) Placer() *Placer { return &Placer{c, map[string]*Fit{}, map[string]*view{}} }

// Place returns the pod's fit.
func (p *Placer) Place(pod *Pod) *Fit {
	key := pod.key()
	if p.fits[key] == nil {
		p.fits[key] = &Fit{pod, p.cluster, pod.Selection.Demands(), p.cluster.viewFor(pod, p.views)}
	}
	return p.fits[key]
}

// Standings yields each site with the pod's standing there.
func (f *Fit) Standings(yield func(*Site, Standing) bool) {
	byClass, byMake := make([]*string, f.view.classes), make([]*Standing, f.Cluster.makes)
	for _, site := range f.Cluster.Sites {
		class := f.view.classOf[site.Index]
		if byClass[class] == nil {
			byClass[class] = new(f.unmet(site))
		}
		standing := Standing{Obstacle: Demand, Reason: *byClass[class]}
		if standing.Reason == "" {
			if byMake[site.Make] == nil {
				byMake[site.Make] = new(f.onMake(site))
			}
			standing = *byMake[site.Make]
		}
		if !yield(site, standing) {
			return
		}
	}
}

// Anywhere reports whether the pod fits any node.
func (f *Fit) Anywhere() bool {
	for _, standing := range f.Standings {
		if standing.Fits() {
			return true
		}
	}
	return false
}

// OwnOS returns the condition that spec.os makes, if any.
func (f *Fit) OwnOS() nodeselect.Conditions {
	if f.OS == "" {
		return nil
	}
	return nodeselect.HavingLabels(map[string]string{corev1.LabelOSStable: f.OS})
}

// unmet returns the reason of the first demand that the site does not meet, or "".
func (f *Fit) unmet(site *Site) string {
	switch {
	case f.Cluster.Imagined:
		return ""
	case f.refused != "":
		return f.refused
	case f.NodeName != "" && f.NodeName != site.Name:
		return "nodeName " + terminal.Safe(f.NodeName)
	case site.Space != nil && site.Space.Some(f.Selection, f.OwnOS()):
		return ""
	case site.Space != nil:
		return cmp.Or(site.Space.Unmet(f.Selection), "spec.os "+terminal.Safe(f.OS))
	}
	node := &corev1.Node{}
	node.Name, node.Labels = site.Name, site.Labels
	if at := slices.IndexFunc(f.demands, func(demand nodeselect.Demand) bool { return !demand.Met(node) }); at >= 0 {
		return f.demands[at].Reason
	}
	if f.OS != "" && site.OS() != "" && f.OS != site.OS() {
		return "spec.os " + terminal.Safe(f.OS)
	}
	return ""
}

// onMake returns the standing on a site that meets the pod's demands.
func (f *Fit) onMake(site *Site) Standing {
	blocking, assumed := f.Blocking(site)
	lacking := slices.IndexFunc(f.Resources, func(name string) bool { return site.Resources != nil && !site.Resources[name] })
	switch {
	case blocking != nil && blocking[0] == toleration.Cordon():
		return Standing{Obstacle: Taint, Reason: "cordon (" + blocking[0].ToString() + ")", Uncertain: f.Unsure}
	case blocking != nil:
		return Standing{Obstacle: Taint, Reason: "taint " + terminal.Safe(blocking[0].ToString()), Uncertain: f.Unsure}
	case lacking >= 0:
		return Standing{Obstacle: Resource, Reason: "resource " + terminal.Safe(f.Resources[lacking])}
	}
	standing := Standing{Assumed: assumed != nil, Uncertain: assumed != nil || f.Unsure || site.Space != nil && f.Resources != nil}
	if seconds := f.StaysFor(site); seconds != nil {
		standing.Timed, standing.Seconds = true, *seconds
	}
	return standing
}
