package render

import (
	"io"
	"strings"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// Rules writes one rules file with the fixes of the plan's errors and warnings. A finding that no rule mends is only a comment.
func Rules(w io.Writer, plan *transform.Plan) error {
	var body strings.Builder
	p := newPage(&body, false)
	written := map[string]bool{}
	comment := func(text string) {
		for _, line := range wrap(strings.Split(terminal.Safe(text), " "), pageWidth-len("    # ")) {
			p.line("    # " + line)
		}
	}
	for _, finding := range plan.Findings {
		if finding.Severity == check.Info || finding.Waived != "" {
			continue
		}
		p.line("")
		comment(string(finding.Severity) + " " + finding.ID + ": " + finding.Object.String() + ": " + finding.Message)
		// Two findings may print one rule, with different remarks under it.
		rule, _, _ := strings.Cut(finding.Fix, "\n"+remarkMark)
		switch {
		case finding.FixSection != check.RulesSection:
			comment("No rule mends this: " + finding.Fix)
		case written[rule]:
			comment("A rule above mends this too.")
		default:
			written[rule] = true
			for _, line := range fixLines(finding.Fix) {
				p.line("    " + line)
			}
		}
	}
	rules := "rules:"
	if len(written) == 0 {
		rules = "rules: []"
	}
	if err := p.close(); err != nil {
		return err
	}
	_, err := io.WriteString(w, "apiVersion: "+functionconfig.APIVersion+"\nkind: "+functionconfig.Kind+"\nmetadata:\n  name: fixes\nspec:\n  "+rules+"\n"+strings.TrimPrefix(body.String(), "\n"))
	return err
}
