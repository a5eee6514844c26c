package files

import (
	"slices"
	"sort"
)

// The Go libraries at hand give up after a hundred changed lines, or take time
// in proportion to the file's size times the number of changes. A release with
// thousands of workloads is past both.

// searchDepth bounds one search for the fewest changes, whose cost is its square.
const searchDepth = 1024

// point is a place after x lines of the old text and y lines of the new.
type point struct{ x, y int }

func (p point) along(lines int) point { return point{p.x + lines, p.y + lines} }

// box holds the old and the new lines between two points.
type box struct{ from, to point }

// changesBetween returns the changed stretches in order. They are the fewest
// lines possible if those are at most searchDepth. Beyond that, lines that each
// text has once, such as objects' names, divide the work.
func changesBetween(before, after []string) []box {
	c := comparison{before: before, after: after}
	whole := box{to: point{len(before), len(after)}}
	if c.search(whole) == whole.to {
		return c.changes
	}
	c.changes = nil
	var at point
	for _, anchor := range longestRising(uniqueLines(before, after)) {
		c.cover(box{at, anchor})
		at = anchor.along(1)
	}
	c.cover(box{at, whole.to})
	return c.changes
}

type comparison struct {
	before, after []string
	changes       []box
	// reach holds a search's rounds one after another. Round d has d+1 items: the
	// last old line reached with d changes, of which 0, 1, ... d are deletions, or -1.
	reach []int
}

func (c *comparison) cover(area box) {
	for area.from.x < area.to.x && area.from.y < area.to.y {
		area.from = c.search(area)
	}
	c.record(area)
}

// search is Myers' algorithm. It records the way to the area's end, or else to
// the furthest point within searchDepth changes, and returns where it got to.
func (c *comparison) search(area box) point {
	c.reach = c.reach[:0]
	for depth := 0; ; depth++ {
		furthest, deletionsThere := area.from, 0
		for deletions := 0; deletions <= depth; deletions++ {
			at, _ := c.arrive(area, depth, deletions)
			for at.x >= 0 && at.x < area.to.x && at.y < area.to.y && c.before[at.x] == c.after[at.y] {
				at = at.along(1)
			}
			c.reach = append(c.reach, at.x)
			if at.x >= 0 && at.x+at.y > furthest.x+furthest.y {
				furthest, deletionsThere = at, deletions
			}
		}
		if furthest == area.to || depth == searchDepth {
			c.retrace(area, depth, deletionsThere)
			return furthest
		}
	}
}

// arrive returns the point just after the last of depth changes, and whether
// that was a deletion. Its x is -1 if those changes lead out of the area.
func (c *comparison) arrive(area box, depth, deletions int) (at point, deleted bool) {
	if depth == 0 {
		return area.from, false
	}
	previous := c.reach[depth*(depth-1)/2:]
	offset := area.from.y - area.from.x + depth - 2*deletions
	x := -1
	if deletions < depth && previous[deletions]+offset <= area.to.y {
		x = previous[deletions]
	}
	if deletions > 0 {
		if from := previous[deletions-1]; from >= max(x, 0) && from < area.to.x {
			x, deleted = from+1, true
		}
	}
	return point{x, x + offset}, deleted
}

func (c *comparison) retrace(area box, depth, deletions int) {
	if depth == 0 {
		return
	}
	at, deleted := c.arrive(area, depth, deletions)
	from := point{at.x, at.y - 1}
	if deleted {
		from, deletions = point{at.x - 1, at.y}, deletions-1
	}
	c.retrace(area, depth-1, deletions)
	c.record(box{from, at})
}

func (c *comparison) record(change box) {
	if last := len(c.changes) - 1; last >= 0 && c.changes[last].to == change.from {
		c.changes[last].to = change.to
	} else if change.from != change.to {
		c.changes = append(c.changes, change)
	}
}

// uniqueLines pairs the lines that each text has exactly once, in the old text's order.
func uniqueLines(before, after []string) []point {
	type tally struct{ inBefore, inAfter, y int }
	tallies, ofLine := map[string]*tally{}, make([]*tally, len(before))
	for x, line := range before {
		if ofLine[x] = tallies[line]; ofLine[x] == nil {
			ofLine[x] = &tally{}
			tallies[line] = ofLine[x]
		}
		ofLine[x].inBefore++
	}
	for y, line := range after {
		if t := tallies[line]; t != nil {
			t.inAfter, t.y = t.inAfter+1, y
		}
	}
	var pairs []point
	for x, t := range ofLine {
		if t.inBefore == 1 && t.inAfter == 1 {
			pairs = append(pairs, point{x, t.y})
		}
	}
	return pairs
}

// longestRising returns the most pairs that are in the new text's order too.
func longestRising(pairs []point) []point {
	// ends[n] is the pair with the lowest y that ends a run of n+1.
	var ends []int
	previous := make([]int, len(pairs))
	for i, pair := range pairs {
		n := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].y > pair.y })
		if previous[i] = -1; n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	var run []point
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		run = append(run, pairs[i])
	}
	slices.Reverse(run)
	return run
}
