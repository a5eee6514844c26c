// Package placement holds nodes and pools, reads them, and says where among them a pod can run and stay.
package placement

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// Cluster is the nodes to place pods on. It is safe for concurrent use.
type Cluster struct {
	Sites []*Site
	// Imagined is set if there is one node, which meets every demand.
	Imagined bool
	// HasWindows is set if a node runs Windows, or a NodePool could make one.
	HasWindows bool
	// Architecture is the one that all nodes have, or else amd64, for which nearly every image is built.
	Architecture string

	byName map[string]*Site
	// makes counts the distinct values of the sites' Make.
	makes int
}

// Site is a node in a cluster. Its Taints are sorted.
type Site struct {
	Node
	// Pool is the name of its pool, or "".
	Pool  string
	Index int
	// Make is the same for sites that agree in all but their names and labels.
	Make int
}

// NewCluster returns the cluster of these nodes. GroupBy is the label that names their pools, or "" for the providers' own.
func NewCluster(nodes []Node, groupBy string) *Cluster {
	c := &Cluster{byName: map[string]*Site{}}
	makes, windows := map[string]int{}, nodeselect.HavingLabels(map[string]string{corev1.LabelOSStable: string(corev1.Windows)})
	for i, node := range nodes {
		node.Taints = sortedTaints(node.Taints)
		key := fmt.Sprintf("%q %q %t %t", toleration.FormatTaints(node.Taints), slices.Sorted(maps.Keys(node.Resources)), node.Resources == nil, node.Space == nil)
		if _, seen := makes[key]; !seen {
			makes[key] = len(makes)
		}
		site := &Site{node, node.pool(groupBy), i, makes[key]}
		c.HasWindows = c.HasWindows || node.OS() == string(corev1.Windows) || node.Space != nil && node.Has(windows)
		c.Sites, c.byName[node.Name] = append(c.Sites, site), site
	}
	c.makes, c.Architecture = len(makes), "amd64"
	architecture := func(node Node) string { return node.Labels[corev1.LabelArchStable] }
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node Node) bool { return architecture(node) != architecture(nodes[0]) }) {
		c.Architecture = architecture(nodes[0])
	}
	return c
}

// TaintedNode returns a cluster of one node, called "node", that has these
// taints and fits every node name, selector and affinity. Without taints it returns nil.
func TaintedNode(taints []corev1.Taint) *Cluster {
	if len(taints) == 0 {
		return nil
	}
	cluster := NewCluster([]Node{{Name: "node", Taints: taints}}, "")
	cluster.Imagined = true
	return cluster
}

// Site returns the node of that name, or nil.
func (c *Cluster) Site(name string) *Site { return c.byName[name] }

// A view puts sites in one class if they agree in their make and in all that some demands read,
// so that the scheduler's matching runs once a class and not once a node.
type view struct {
	classOf []int
	// leads holds the first site of each class, and sizes the number of its sites.
	leads []*Site
	sizes []int
}

// viewFor keeps views in known, since most workloads read the same few labels.
func (c *Cluster) viewFor(pod *Pod, known map[string]*view) *view {
	labels, name := pod.Selection.Reads()
	name = name || pod.NodeName != ""
	key := fmt.Sprintf("%q %t", labels, name)
	if known[key] != nil {
		return known[key]
	}
	v := &view{classOf: make([]int, len(c.Sites))}
	classes := map[string]int{}
	var seen []byte
	for i, site := range c.Sites {
		seen = strconv.AppendQuote(strconv.AppendInt(seen[:0], int64(site.Make), 10), site.OS())
		if name || site.Space != nil {
			seen = strconv.AppendQuote(seen, site.Name)
		}
		for _, label := range labels {
			seen = append(seen, ',')
			if value, has := site.Labels[label]; has {
				seen = strconv.AppendQuote(seen, value)
			}
		}
		class, old := classes[string(seen)]
		if !old {
			class = len(classes)
			classes[string(seen)], v.leads, v.sizes = class, append(v.leads, site), append(v.sizes, 0)
		}
		v.classOf[i] = class
		v.sizes[class]++
	}
	known[key] = v
	return v
}
