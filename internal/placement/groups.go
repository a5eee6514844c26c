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
	places, leads := make([]int, count), make([]bool, len(c.Sites))
	for i, site := range c.Sites {
		if places[groupOf[i]] == 0 {
			groups = append(groups, NodeGroup{Taints: slices.Clone(site.Taints), Pool: site.Pool})
			places[groupOf[i]], leads[i] = len(groups), true
		}
		group := &groups[places[groupOf[i]]-1]
		group.Names = append(group.Names, site.Name)
		group.Taints = slices.DeleteFunc(group.Taints, func(taint corev1.Taint) bool { return !slices.Contains(site.Taints, taint) })
	}
	for fit := range rows {
		row := make([]Standing, 0, len(groups))
		for site, standing := range fit.Standings {
			if leads[site.Index] {
				row = append(row, standing)
			}
		}
		rows[fit] = row
	}
	return groups, rows
}

// split moves the sites that stand otherwise than their group's first into new groups, and returns how many there now are.
func (f *Fit) split(groupOf []int, count int) int {
	type part struct {
		group int
		Standing
	}
	first, seen, parts := make([]Standing, count), make([]bool, count), map[part]int{}
	for site, standing := range f.Standings {
		at := part{groupOf[site.Index], standing}
		if !seen[at.group] {
			first[at.group], seen[at.group] = standing, true
		} else if first[at.group] != standing {
			if parts[at] == 0 {
				parts[at] = count
				count++
			}
			groupOf[site.Index] = parts[at]
		}
	}
	return count
}
