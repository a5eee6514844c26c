package main

import (
	"strings"
	"testing"
)

func TestOnlyARealMovePasses(t *testing.T) {
	const selects, tolerates = "        role: system\n", "      tolerations: [{key: CriticalAddonsOnly, operator: Exists}]\n"
	web := deployment(1)
	agent := strings.Replace(web, "Deployment", "DaemonSet", 1)
	for _, test := range []struct{ input, output, fault string }{
		{web, web + selects + tolerates, ""},
		{agent, agent + tolerates, ""},
		{web, web + tolerates, "node selector"},
		{agent, agent + selects + tolerates, "node selector"},
		{web, web + selects, "tolerate the pool"},
		{web, "", "lost"},
	} {
		err := checkRunOn([]byte(test.input), []byte(test.output))
		if (err == nil) != (test.fault == "") || err != nil && !strings.Contains(err.Error(), test.fault) {
			t.Errorf("got %v, want %q", err, test.fault)
		}
	}
}
