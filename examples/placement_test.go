package examples_test

import (
	"testing"
)

const statusFindings = 1

// TestPlacement keeps the samples of check and explain true. The manual quotes them.
func TestPlacement(t *testing.T) {
	t.Chdir("placement")
	found, _ := tolerate(t, statusFindings, "", "check", "--nodes", "nodes.yaml", "release.yaml")
	checkGolden(t, "check.txt", found)
	fixes, _ := tolerate(t, statusFindings, "", "check", "--nodes", "nodes.yaml", "-o", "rules", "release.yaml")
	checkGolden(t, "fixes.yaml", fixes)
	tolerate(t, 0, "", "check", "-c", "fixes.yaml", "--nodes", "nodes.yaml", "--fail-on", "warning", "release.yaml")
	explained, _ := tolerate(t, 0, "", "explain", "-c", "rules.yaml", "--nodes", "nodes.yaml", "--group-by", "pool", "release.yaml")
	checkGolden(t, "explain.txt", explained)
}

func TestSystemPoolGrid(t *testing.T) {
	t.Chdir("system-pool")
	explained, _ := tolerate(t, 0, "", "explain", "-c", "rules.yaml", "--nodes", "nodes.yaml", "--group-by", "role", "input.yaml")
	checkGolden(t, "explain.txt", explained)
}

func TestUnpinGivesTheAddonANode(t *testing.T) {
	t.Chdir("master-and-control-plane")
	found, _ := tolerate(t, statusFindings, "", "check", "--nodes", "nodes.yaml", "input.yaml")
	checkGolden(t, "check.txt", found)
	tolerate(t, 0, "", "check", "-c", "rules.yaml", "--nodes", "nodes.yaml", "--fail-on", "warning", "input.yaml")
}
