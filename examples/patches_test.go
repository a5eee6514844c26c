package examples_test

import "testing"

func TestFluxPatches(t *testing.T) {
	t.Chdir("flux-patches")
	stdout, _ := tolerate(t, 0, "", "patches", "-c", "rules.yaml", "input.yaml")
	checkGolden(t, "expected.patches.yaml", stdout)
}
