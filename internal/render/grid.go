package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/pkg/transform"
)

const (
	// leastNameWidth is what the columns must leave for the workloads' names.
	leastNameWidth = 36
	gutter         = 2
	mostColumns    = (pageWidth - leastNameWidth) / (len("runs") + gutter)
)

// column is one node group, or several where there is no room for each.
type column struct {
	groups []int
	nodes  nodeSet
	// taints holds those that all of the nodes have.
	taints []corev1.Taint
	cells  []cell
	width  int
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

// layOut gives each group a column if there is room. Otherwise groups with the
// same taints share one, and then the smallest of those do.
func layOut(workloads []transform.Workload, groups []transform.NodeGroup) []*column {
	fits := func(columns []*column) bool {
		width := leastNameWidth
		for _, column := range columns {
			column.fill(workloads, groups)
			width += gutter + column.width
		}
		return width <= pageWidth
	}
	if len(groups) <= mostColumns {
		if columns := fold(groups, strconv.Itoa); fits(columns) {
			return columns
		}
	}
	columns := fold(groups, func(i int) string { return formatTaints(groups[i].Taints) })
	slices.SortStableFunc(columns, func(a, b *column) int { return b.nodes.size - a.nodes.size })
	for len(columns) > mostColumns || !fits(columns) {
		last := min(len(columns)-1, mostColumns) - 1
		for _, smaller := range columns[last+1:] {
			for _, i := range smaller.groups {
				columns[last].add(i, groups[i])
			}
		}
		columns = columns[:last+1]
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

func formatTaints(taints []corev1.Taint) string {
	texts := make([]string, len(taints))
	for i, taint := range taints {
		texts[i] = taint.ToString()
	}
	return strings.Join(texts, ", ")
}

func letter(column int) string { return string(rune('A' + column)) }

func (p *page) grid(workloads []transform.Workload, groups []transform.NodeGroup) {
	columns := layOut(workloads, groups)
	names, nameWidth, room := make([]string, len(workloads)), len("Where pods can run"), pageWidth
	for i, workload := range workloads {
		names[i] = rowName(workload)
		nameWidth = max(nameWidth, widthOf(names[i]))
	}
	for _, column := range columns {
		room -= gutter + column.width
	}
	nameWidth = min(nameWidth, room)
	row := func(name string, look style, cellOf func(column int) cell) {
		line := p.paint(look, name) + pad("", nameWidth-widthOf(name))
		for i, column := range columns {
			at := cellOf(i)
			line += pad("", gutter) + p.paint(at.look, at.text) + pad("", column.width-len(at.text))
		}
		p.line(line)
	}
	const rowsPerHeading = 40
	legends := []string{"runs: scheduled, and stays.", "300s: scheduled, then evicted after that time.", "off: kept off."}
	for i, name := range names {
		if i%rowsPerHeading == 0 {
			row("Where pods can run", bold, func(column int) cell { return cell{text: letter(column), look: bold} })
			row("nodes", faint, func(column int) cell { return cell{text: strconv.Itoa(columns[column].nodes.size), look: faint} })
		}
		row(shorten(name, nameWidth), plain, func(column int) cell { return columns[column].cells[i] })
		for _, column := range columns {
			if legend := column.cells[i].legend; legend != "" && !slices.Contains(legends, legend) {
				legends = append(legends, legend)
			}
		}
	}
	p.line("")
	p.columnKey(columns)
	p.flow("", faint, legends)
	p.paragraph("", faint, placementLimits)
	p.line("")
}

func (p *page) columnKey(columns []*column) {
	for i, column := range columns {
		text := column.nodes.String()
		if len(column.taints) > 0 {
			text += "; tainted " + formatTaints(column.taints)
		}
		p.paragraph("  "+letter(i)+"  ", plain, text)
	}
	p.line("")
}
