package examples_test

import (
	"testing"
)

// TestPlacement keeps the samples of check and explain true. The manual quotes them.
func TestPlacement(t *testing.T) {
	const statusFindings = 1
	t.Chdir("placement")
	found, _ := tolerate(t, statusFindings, "", "check", "--nodes", "nodes.yaml", "release.yaml")
	checkGolden(t, "check.txt", found)
	explained, _ := tolerate(t, 0, "", "explain", "-c", "rules.yaml", "--nodes", "nodes.yaml", "release.yaml")
	checkGolden(t, "explain.txt", explained)
}
