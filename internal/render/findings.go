package render

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// Findings writes the plan's findings, worst first, and a summary.
func Findings(w io.Writer, plan *transform.Plan, colour bool) error {
	p := newPage(w, colour)
	findings := slices.DeleteFunc(slices.Clone(plan.Findings), func(f transform.Finding) bool { return f.Waived != "" })
	severities := check.Severities()
	slices.SortStableFunc(findings, func(a, b transform.Finding) int {
		return slices.Index(severities, string(a.Severity)) - slices.Index(severities, string(b.Severity))
	})
	curedBy := map[string]string{}
	for _, finding := range findings {
		p.finding(finding)
		if earlier, shown := curedBy[finding.Fix]; shown && earlier != finding.ID && finding.FixSection != "" {
			p.line("  fix  as for its " + earlier + ", above")
		} else {
			p.fix(finding.FixSection, finding.Fix)
			curedBy[finding.Fix] = finding.ID
		}
		p.line("")
	}
	for _, finding := range plan.Findings {
		if finding.Waived != "" {
			p.line(p.paint(faint, "waived "+finding.ID) + ": " + p.paint(bold, finding.Object.String()))
			p.paragraph("  for  ", plain, finding.Waived)
			p.line("")
		}
	}
	checked := 0
	for range plan.All() {
		checked++
	}
	p.paragraph("", bold, "Checked "+terminal.Count(checked, "workload")+": "+tally(plan.Findings)+".")
	if len(plan.NodeGroups) == 0 {
		p.paragraph("", faint, "Placement was not checked; give --nodes or --taint for that.")
	} else {
		p.paragraph("", faint, placementLimits)
	}
	return p.close()
}

func (p *page) finding(finding transform.Finding) {
	look := map[transform.Severity]style{check.Error: red, check.Warning: yellow, check.Info: cyan}[finding.Severity]
	p.line(p.paint(look, string(finding.Severity)+" "+finding.ID) + ": " + p.paint(bold, finding.Object.String()))
	if place := source(finding.Object); place != "" {
		p.paragraph("  at   ", faint, place)
	}
	if finding.Part != "" {
		p.paragraph("  in   ", faint, finding.FieldPath)
	}
	p.paragraph("  why  ", plain, finding.Message)
}

func (p *page) fix(section, fix string) {
	if section == "" {
		p.paragraph("  fix  ", plain, fix)
		return
	}
	p.line("  fix  add to " + section + ":")
	for _, line := range fixLines(fix) {
		p.line("    " + p.paint(green, line))
	}
}

// remarkMark starts the last line of a fix, if that is a comment.
const remarkMark = "  # "

// fixLines wraps only a fix's comment, since wrapping would break the YAML.
func fixLines(fix string) []string {
	rule, remark, remarked := strings.Cut(fix, "\n"+remarkMark)
	lines := strings.Split(rule, "\n")
	for i, line := range lines {
		lines[i] = terminal.Safe(line)
	}
	if remarked {
		for _, line := range wrap(strings.Split(terminal.Safe(remark), " "), pageWidth-len("    "+remarkMark)) {
			lines = append(lines, remarkMark+line)
		}
	}
	return lines
}

// tally counts findings by severity: "1 error, 2 warnings".
func tally(findings []transform.Finding) string {
	counts := map[string]int{}
	waived := 0
	for _, finding := range findings {
		if finding.Waived != "" {
			waived++
			continue
		}
		counts[string(finding.Severity)]++
	}
	var parts []string
	for _, severity := range check.Severities() {
		noun := severity
		if severity == check.Info {
			noun = "info finding"
		}
		if counts[severity] > 0 {
			parts = append(parts, terminal.Count(counts[severity], noun))
		}
	}
	if waived > 0 {
		parts = append(parts, strconv.Itoa(waived)+" waived")
	}
	if parts == nil {
		return "no findings"
	}
	return strings.Join(parts, ", ")
}
