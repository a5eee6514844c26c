package examples_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tolerate-fn/tolerate/internal/check"
)

// TestPlacement keeps the samples of check and explain true, in the manual too.
func TestPlacement(t *testing.T) {
	const statusFindings = 1
	manual := readFile(t, "../docs/findings.md")
	t.Chdir("placement")
	found, _ := tolerate(t, statusFindings, "", "check", "--nodes", "nodes.yaml", "release.yaml")
	checkGolden(t, "check.txt", found)
	explained, _ := tolerate(t, 0, "", "explain", "-c", "rules.yaml", "--nodes", "nodes.yaml", "release.yaml")
	checkGolden(t, "explain.txt", explained)

	samples := regexp.MustCompile("(?s)```text\n(.*?)```").FindAllStringSubmatch(manual, -1)
	if len(samples) == 0 {
		t.Error("docs/findings.md has no sample")
	}
	for _, sample := range samples {
		if !strings.Contains(found+explained, sample[1]) {
			t.Errorf("docs/findings.md shows output that neither command prints:\n%s", sample[1])
		}
	}
	for _, id := range check.IDs() {
		if !strings.Contains(manual, "\n| `"+id+"` |") {
			t.Errorf("docs/findings.md has no row for %s", id)
		}
	}
}
