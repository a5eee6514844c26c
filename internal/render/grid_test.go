package render

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// groupsOf returns groups of one node each, with so many different taints among them.
func groupsOf(count, taints int) []transform.NodeGroup {
	groups := make([]transform.NodeGroup, count)
	for i := range groups {
		groups[i].Names = []string{fmt.Sprintf("node-%d.%s", i, strings.Repeat("n", 200))}
		groups[i].Taints = []corev1.Taint{{Key: fmt.Sprint("pool-", i%taints), Effect: corev1.TaintEffectNoExecute}}
	}
	return groups
}

func placedBy(name string, groups int, at func(group int) transform.Placement) transform.Workload {
	workload := transform.Workload{Object: transform.Object{Kind: "Job", Name: name}, FieldPath: "spec.template.spec.tolerations"}
	for i := range groups {
		workload.Placements = append(workload.Placements, at(i))
	}
	return workload
}

func draw(t *testing.T, colour bool, groups []transform.NodeGroup, workloads ...transform.Workload) string {
	t.Helper()
	var text strings.Builder
	p := newPage(&text, colour)
	for _, workload := range workloads {
		p.workload(workload, groups)
	}
	p.grid(workloads, groups)
	if err := p.close(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestAnyClusterFitsThePage(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {16, 16}, {17, 17}, {300, 4}, {300, 300}} {
		groups := groupsOf(size[0], size[1])
		hostile := placedBy("\x1b[2J\n"+strings.Repeat("x", 250), len(groups), func(i int) transform.Placement {
			return transform.Placement{Reason: fmt.Sprint("taint \x1b", i, strings.Repeat("y", 300))}
		})
		hostile.Before = []corev1.Toleration{{Key: "\r" + strings.Repeat("k", 317)}}
		patient := placedBy("patient", len(groups), func(int) transform.Placement {
			return transform.Placement{Fits: true, EvictedAfter: new(int64(math.MaxInt64))}
		})
		text := draw(t, false, groups, hostile, patient)
		for line := range strings.SplitSeq(text, "\n") {
			if widthOf(line) > pageWidth || strings.ContainsAny(line, "\x1b\r") {
				t.Errorf("%v: too wide or unsafe: %q", size, line)
			}
		}
		total := 0
		for _, column := range layOut([]transform.Workload{hostile, patient}, groups) {
			total += column.nodes.size
			if !strings.Contains(text, "\n  "+column.title+"  node-") {
				t.Errorf("%v: no panel has column %s", size, column.title)
			}
		}
		if total != len(groups) {
			t.Errorf("%v: the columns hold %d nodes", size, total)
		}
		coloured := draw(t, true, groups, hostile, patient)
		if coloured == text || regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(coloured, "") != text {
			t.Errorf("%v: colour must add codes and change nothing else", size)
		}
	}
}

func TestFoldedColumnsCountTheirNodes(t *testing.T) {
	groups := groupsOf(20, 4)
	mixed := placedBy("mixed", len(groups), func(i int) transform.Placement {
		placement := transform.Placement{Fits: i%4 != 1 && i != 2}
		if i == 3 {
			placement.EvictedAfter = new(int64(60))
		}
		return placement
	})
	unknown := placedBy("unknown", 0, nil)
	text := draw(t, false, groups, mixed, unknown)
	for _, want := range []string{`nodes +5 +5 +5 +5\n`, `Job mixed +runs +off +on 4 +on 5!\n`, `Job unknown( +\?){4}\n`, `on N: `, `on N!: `, `\?: `} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
