package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// NodeGroup is a set of nodes that all of a run's workloads treat alike.
type NodeGroup struct {
	Names []string
	// Taints holds the taints that all of the nodes have.
	Taints []corev1.Taint
}

// partition starts with all nodes in one group, and lets each kind of pods split
// the groups that it does not treat alike. Groups are in the order of their first nodes.
func (c *Cluster) partition(distinct []*Fit) [][]node {
	type split struct {
		group int
		standing
	}
	groupOf, count := make([]int, len(c.nodes)), 1
	for _, p := range distinct {
		judge := p.judge()
		first, seen := make([]standing, count), make([]bool, count)
		splits := map[split]int{}
		for i, node := range c.nodes {
			at := split{groupOf[i], judge(node)}
			if !seen[at.group] {
				first[at.group], seen[at.group] = at.standing, true
			} else if first[at.group] != at.standing {
				if splits[at] == 0 {
					splits[at] = count
					count++
				}
				groupOf[i] = splits[at]
			}
		}
	}
	var groups [][]node
	places := make([]int, count)
	for i, node := range c.nodes {
		if places[groupOf[i]] == 0 {
			groups = append(groups, nil)
			places[groupOf[i]] = len(groups)
		}
		members := &groups[places[groupOf[i]]-1]
		*members = append(*members, node)
	}
	return groups
}

func (c *Cluster) describeGroup(members []node) NodeGroup {
	group := NodeGroup{Taints: slices.Clone(c.taintSets[members[0].taintSet])}
	for _, node := range members {
		group.Names = append(group.Names, node.Name)
		group.Taints = slices.DeleteFunc(group.Taints, func(taint corev1.Taint) bool {
			return !slices.Contains(c.taintSets[node.taintSet], taint)
		})
	}
	return group
}
