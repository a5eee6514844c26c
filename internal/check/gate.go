package check

import (
	"fmt"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/terminal"
)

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
