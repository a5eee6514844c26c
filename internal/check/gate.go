package check

import (
	"fmt"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/terminal"
)

// The severities of findings.
const (
	Error   = "error"
	Warning = "warning"
	Info    = "info"
)

const (
	invalidToleration   = "invalid-toleration"
	unschedulable       = "unschedulable"
	evicted             = "evicted"
	toleratesCordon     = "tolerates-cordon"
	neverEvicted        = "never-evicted"
	toleratesEverything = "tolerates-everything"
	masterOnly          = "master-without-control-plane"
	shadowedToleration  = "shadowed-toleration"
	hookLacks           = "hook-lacks-tolerations"
	unknownWorkload     = "unknown-workload"
)

// IDs lists the findings.
func IDs() []string {
	return []string{
		invalidToleration, unschedulable, evicted, toleratesCordon, neverEvicted,
		toleratesEverything, masterOnly, shadowedToleration, hookLacks, unknownWorkload,
	}
}

// Severities lists the severities, worst first.
func Severities() []string { return []string{Error, Warning, Info} }

func severityOf(id string, daemon bool) string {
	switch {
	case id == invalidToleration, id == unschedulable && !daemon:
		return Error
	case id == toleratesEverything, id == unknownWorkload:
		return Info
	}
	return Warning
}

// Gate says which findings fail a run. The zero Gate fails on errors.
type Gate struct{ ids, severities []string }

// ParseGate reads IDs of findings, and severities, each of which stands for
// itself and worse. No words at all mean "error".
func ParseGate(words []string) (Gate, error) {
	var gate Gate
	for _, word := range words {
		switch rank := slices.Index(Severities(), word); {
		case rank >= 0:
			gate.severities = append(gate.severities, Severities()[:rank+1]...)
		case slices.Contains(IDs(), word):
			gate.ids = append(gate.ids, word)
		default:
			return Gate{}, fmt.Errorf("%q is neither a severity nor a finding; %s",
				word, terminal.Suggest(word, append(Severities(), IDs()...)))
		}
	}
	return gate, nil
}

// Fails reports whether such a finding fails the run.
func (g Gate) Fails(id, severity string) bool {
	if g.ids == nil && g.severities == nil {
		return severity == Error
	}
	return slices.Contains(g.ids, id) || slices.Contains(g.severities, severity)
}
