package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
	letter string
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
		c.taints = slices.Clone(group.Taints)
	}
	c.taints = slices.DeleteFunc(c.taints, func(taint corev1.Taint) bool { return !slices.Contains(group.Taints, taint) })
	c.groups = append(c.groups, index)
	c.nodes.add(group)
}

func (c *column) fill(workloads []transform.Workload, groups []transform.NodeGroup) {
	c.cells, c.width = make([]cell, len(workloads)), len(strconv.Itoa(c.nodes.size))
	for i, workload := range workloads {
		c.cells[i] = c.cell(workload.Placements, groups)
		c.width = max(c.width, len(c.cells[i].text))
	}
}

func (c *column) cell(placements []transform.Placement, groups []transform.NodeGroup) cell {
	if placements == nil {
		return cell{"?", faint, "?: its pods' tolerations are not known from this list."}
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

// layOut gives each group a column if there are few. Otherwise groups with the
// same taints share one, and if need be the smallest of those share the last.
func layOut(workloads []transform.Workload, groups []transform.NodeGroup) []*column {
	columns := fold(groups, strconv.Itoa)
	if len(columns) > mostColumns {
		columns = fold(groups, func(i int) string { return strings.Join(toleration.FormatTaints(groups[i].Taints), ", ") })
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
	for i, column := range columns {
		column.letter = string(rune('A' + i))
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
			line += pad("", gutter) + p.paint(at.look, at.text) + pad("", column.width-len(at.text))
		}
		p.line(line)
	}
	for i, name := range names {
		if i%rowsPerHeading == 0 {
			row(heading, bold, func(c *column) cell { return cell{text: c.letter, look: bold} })
			row("nodes", faint, func(c *column) cell { return cell{text: strconv.Itoa(c.nodes.size), look: faint} })
		}
		row(shorten(name, nameWidth), plain, func(c *column) cell { return c.cells[i] })
	}
	p.line("")
	for _, column := range columns {
		p.paragraph("  "+column.letter+"  ", plain, column.String())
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
