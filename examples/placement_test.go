package examples_test

import (
	"strings"
	"testing"

	"github.com/tolerate-fn/tolerate/internal/check"
)

// TestPlacement keeps the samples of check and explain true. The manual quotes them.
func TestPlacement(t *testing.T) {
	const statusFindings = 1
	manual := readFile(t, "../docs/findings.md")
	t.Chdir("placement")
	found, _ := tolerate(t, statusFindings, "", "check", "--nodes", "nodes.yaml", "release.yaml")
	checkGolden(t, "check.txt", found)
	explained, _ := tolerate(t, 0, "", "explain", "-c", "rules.yaml", "--nodes", "nodes.yaml", "release.yaml")
	checkGolden(t, "explain.txt", explained)

	for _, id := range check.IDs() {
		if !strings.Contains(manual, "\n| `"+id+"` |") {
			t.Errorf("docs/findings.md has no row for %s", id)
		}
	}
}
