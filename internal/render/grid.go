package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

const (
	// leastNameWidth is what the columns must leave for the workloads' names.
	leastNameWidth = 44
	gutter         = 2
	// mostColumns keeps the grid to about two panels.
	mostColumns = 16
	heading     = "Where pods can run"
)

// column is one node group, or several where there are too many.
type column struct {
	// title is the name of its pool, or else a letter.
	title, pool string
	// made counts its nodes without the NodePools.
	made   int
	groups []int
	nodes  nodeSet
	// taints holds those that all of the nodes have.
	taints []corev1.Taint
	// assorted is set for the column that takes whatever is left over.
	assorted bool
	cells    []cell
	width    int
}

type cell struct {
	text string
	look style
	// legend is empty for the cells that every grid explains.
	legend string
}

func (c *column) add(index int, group transform.NodeGroup) {
	if c.groups == nil {
		c.taints, c.pool = slices.Clone(group.Taints), group.Pool
	}
	if c.pool != group.Pool {
		c.pool = ""
	}
	c.made += len(slices.DeleteFunc(slices.Clone(group.Names), isNodePool))
	c.taints = slices.DeleteFunc(c.taints, func(taint corev1.Taint) bool { return !slices.Contains(group.Taints, taint) })
	c.groups = append(c.groups, index)
	c.nodes.add(group)
}

func (c *column) fill(workloads []transform.Workload, groups []transform.NodeGroup) {
	c.cells, c.width = make([]cell, len(workloads)), max(len(c.count()), widthOf(c.title))
	for i, workload := range workloads {
		c.cells[i] = c.cell(workload.Placements, groups)
		c.width = max(c.width, len(c.cells[i].text))
	}
}

// count ends in a plus if a NodePool can make more.
func (c *column) count() string {
	if c.nodes.open {
		return strconv.Itoa(c.made) + "+"
	}
	return strconv.Itoa(c.made)
}

func (c *column) cell(placements []transform.Placement, groups []transform.NodeGroup) cell {
	at := c.certainCell(placements, groups)
	if placements != nil && slices.ContainsFunc(c.groups, func(i int) bool { return placements[i].Uncertain }) {
		return cell{at.text + "?", yellow, "runs?, off?: rests on an extended resource, or on what an operator or a RuntimeClass may add."}
	}
	return at
}

func (c *column) certainCell(placements []transform.Placement, groups []transform.NodeGroup) cell {
	if placements == nil {
		return cell{"?", faint, "?: it has no pods to place, or their scheduling is not known."}
	}
	fitting, timed := 0, 0
	var times []int64
	for _, i := range c.groups {
		if placements[i].Fits {
			fitting += len(groups[i].Names)
		}
		if seconds := placements[i].EvictedAfter; seconds != nil {
			timed += len(groups[i].Names)
			times = append(times, *seconds)
		}
	}
	switch {
	case fitting == 0:
		return cell{text: "off", look: faint}
	case timed == 0 && fitting == c.nodes.size:
		return cell{text: "runs", look: green}
	case timed == 0:
		return cell{fmt.Sprintf("on %d", fitting), cyan, "on N: runs on N of the column's nodes."}
	case timed == c.nodes.size && slices.Min(times) == slices.Max(times):
		return cell{text: fmt.Sprintf("%ds", times[0]), look: yellow}
	}
	return cell{fmt.Sprintf("on %d!", fitting), yellow, "on N!: fits N of the column's nodes, and is evicted from some or all."}
}

// layOut gives each group a column if there are few. Otherwise the groups of a pool, or
// without one those with the same taints, share one, and if need be the smallest of those share the last.
func layOut(workloads []transform.Workload, groups []transform.NodeGroup) []*column {
	columns := fold(groups, strconv.Itoa)
	if len(columns) > mostColumns {
		columns = fold(groups, func(i int) string {
			return cmp.Or(groups[i].Pool, " "+strings.Join(toleration.FormatTaints(groups[i].Taints), ", "))
		})
		slices.SortStableFunc(columns, func(a, b *column) int { return b.nodes.size - a.nodes.size })
	}
	if len(columns) > mostColumns {
		last := columns[mostColumns-1]
		for _, smaller := range columns[mostColumns:] {
			for _, i := range smaller.groups {
				last.add(i, groups[i])
			}
		}
		columns, last.assorted = columns[:mostColumns], true
	}
	const longestTitle = 18
	parts, titles := map[string]int{}, map[string]int{}
	for _, column := range columns {
		parts[shorten(terminal.Safe(column.pool), longestTitle)]++
	}
	for _, column := range columns {
		column.title = shorten(terminal.Safe(column.pool), longestTitle)
		titles[column.title]++
		switch nth := titles[column.title]; {
		case column.pool == "":
			column.title = string(rune('A' + nth - 1))
		case parts[column.title] > 1:
			column.title += "/" + strconv.Itoa(nth)
		}
		column.fill(workloads, groups)
	}
	return columns
}

// fold puts the groups that have one key into one column.
func fold(groups []transform.NodeGroup, key func(group int) string) []*column {
	var columns []*column
	byKey := map[string]*column{}
	for i, group := range groups {
		name := key(i)
		if byKey[name] == nil {
			byKey[name] = &column{}
			columns = append(columns, byKey[name])
		}
		byKey[name].add(i, group)
	}
	return columns
}

func (p *page) grid(workloads []transform.Workload, groups []transform.NodeGroup) {
	columns := layOut(workloads, groups)
	names, nameWidth := make([]string, len(workloads)), len(heading)
	for i, workload := range workloads {
		names[i] = rowName(workload)
		nameWidth = max(nameWidth, widthOf(names[i]))
	}
	for rest := columns; len(rest) > 0; {
		count, room := 0, pageWidth
		for count < len(rest) && room-gutter-rest[count].width >= min(nameWidth, leastNameWidth) {
			room -= gutter + rest[count].width
			count++
		}
		p.panel(names, min(nameWidth, room), rest[:count])
		rest = rest[count:]
	}
	p.flow("", faint, legends(columns))
	p.paragraph("", faint, placementLimits)
	p.line("")
}

// panel writes as many columns as fit side by side, and says what they stand for.
func (p *page) panel(names []string, nameWidth int, columns []*column) {
	const rowsPerHeading = 40
	row := func(name string, look style, cellOf func(*column) cell) {
		line := p.paint(look, name) + pad("", nameWidth-widthOf(name))
		for _, column := range columns {
			at := cellOf(column)
			line += pad("", gutter) + p.paint(at.look, at.text) + pad("", column.width-widthOf(at.text))
		}
		p.line(line)
	}
	for i, name := range names {
		if i%rowsPerHeading == 0 {
			row(heading, bold, func(c *column) cell { return cell{text: c.title, look: bold} })
			row("nodes", faint, func(c *column) cell { return cell{text: c.count(), look: faint} })
		}
		row(shorten(name, nameWidth), plain, func(c *column) cell { return c.cells[i] })
	}
	p.line("")
	titleWidth := 0
	for _, column := range columns {
		titleWidth = max(titleWidth, widthOf(column.title))
	}
	for _, column := range columns {
		p.paragraph("  "+pad(column.title, titleWidth+gutter), plain, column.String())
	}
	p.line("")
}

func (c *column) String() string {
	switch {
	case c.assorted:
		return c.nodes.String() + "; all other nodes, with various taints"
	case len(c.taints) > 0:
		return c.nodes.String() + "; tainted " + strings.Join(toleration.FormatTaints(c.taints), ", ")
	}
	return c.nodes.String()
}

func legends(columns []*column) []string {
	legends := []string{"runs: scheduled, and stays.", "300s: scheduled, then evicted after that time.", "off: kept off."}
	for _, column := range columns {
		for _, cell := range column.cells {
			if cell.legend != "" && !slices.Contains(legends, cell.legend) {
				legends = append(legends, cell.legend)
			}
		}
	}
	return legends
}
