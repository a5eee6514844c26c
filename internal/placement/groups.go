package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// NodeGroup is the nodes of one pool that all of a run's workloads treat alike.
type NodeGroup struct {
	Names []string
	// Taints holds the taints that all of the nodes have.
	Taints []corev1.Taint
	Pool   string
}

// Group starts with the nodes of each pool in one group, and lets each fit split the groups that it does
// not treat alike. It returns them in the order of their first nodes, and each fit's standing in each.
func (c *Cluster) Group(fits []*Fit) ([]NodeGroup, map[*Fit][]Standing) {
	groupOf, pools := make([]int, len(c.Sites)), map[string]int{}
	for i, site := range c.Sites {
		if _, seen := pools[site.Pool]; !seen {
			pools[site.Pool] = len(pools)
		}
		groupOf[i] = pools[site.Pool]
	}
	count, rows := len(pools), map[*Fit][]Standing{}
	for _, fit := range fits {
		if _, seen := rows[fit]; fit != nil && !seen {
			count, rows[fit] = fit.split(groupOf, count), nil
		}
	}
	var groups []NodeGroup
	// places holds each group's place in the result, counted from 1.
	places := make([]int, count)
	var leads []int
	for i, site := range c.Sites {
		if places[groupOf[i]] == 0 {
			groups = append(groups, NodeGroup{Taints: slices.Clone(site.Taints), Pool: site.Pool})
			places[groupOf[i]], leads = len(groups), append(leads, i)
		}
		group := &groups[places[groupOf[i]]-1]
		group.Names = append(group.Names, site.Name)
		group.Taints = slices.DeleteFunc(group.Taints, func(taint corev1.Taint) bool { return !slices.Contains(site.Taints, taint) })
	}
	for fit := range rows {
		rows[fit] = make([]Standing, len(groups))
		for i, site := range leads {
			rows[fit][i] = fit.standings[fit.placeOf(site)]
		}
	}
	return groups, rows
}

// split moves the sites that stand otherwise than their group's first into new groups, and returns how many there now are.
func (f *Fit) split(groupOf []int, count int) int {
	type part struct {
		group    int
		standing int32
	}
	f.judge()
	first, parts := slices.Repeat([]int32{-1}, count), map[part]int{}
	for site, group := range groupOf {
		at := part{group, f.placeOf(site)}
		if first[group] < 0 {
			first[group] = at.standing
		} else if first[group] != at.standing {
			if parts[at] == 0 {
				parts[at] = count
				count++
			}
			groupOf[site] = parts[at]
		}
	}
	return count
}
