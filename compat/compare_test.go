//go:build e2e

package compat

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// brokenBy describes how a later result breaks the promises that r made, if it does.
func (r result) brokenBy(later result) string {
	later.Report, later.Results = promised(r.Report, later.Report, false), promised(r.Results, later.Results, false)
	later.stderr = r.stderr
	return cmp.Diff(r, later, cmp.AllowUnexported(result{}))
}

// promised returns later without the fields that old lacks, and with old's wording where that is free.
func promised(old, later any, freeWording bool) any {
	switch later := later.(type) {
	case map[string]any:
		oldFields, isObject := old.(map[string]any)
		if !isObject {
			return later
		}
		kept := map[string]any{}
		for key, value := range later {
			oldValue, known := oldFields[key]
			if key == "fix" && ruleIn(fieldOf(value)) == ruleIn(fieldOf(oldValue)) && value != "" {
				value = oldValue
			}
			if known {
				kept[key] = promised(oldValue, value, key == "message" || key == "warnings")
			}
		}
		return kept
	case []any:
		oldItems, _ := old.([]any)
		items := slices.Clone(later)
		for i := range min(len(oldItems), len(items)) {
			items[i] = promised(oldItems[i], items[i], freeWording)
		}
		return items
	case string:
		oldText, isText := old.(string)
		if freeWording && isText && later != "" {
			return oldText
		}
	}
	return later
}

// ruleIn returns the YAML of a fix without its comments, or "" for a sentence.
func ruleIn(fix string) string {
	if !strings.HasPrefix(fix, "- ") {
		return ""
	}
	rule, _, _ := strings.Cut(fix, "\n  #")
	return rule
}

func TestReportsMayOnlyGainFields(t *testing.T) {
	old := result{Report: decode(t, `{"findings": [{"line": 1, "message": "a"}], "warnings": ["a"], "idleRules": []}`)}
	for later, broken := range map[string]bool{
		`{"findings": [{"line": 1, "message": "b", "new": 1}], "warnings": ["b"], "idleRules": [], "new": 1}`: false,
		`{"findings": [{"line": 2, "message": "a"}], "warnings": ["a"], "idleRules": []}`:                     true,
		`{"findings": [{"line": 1}], "warnings": ["a"], "idleRules": []}`:                                     true,
		`{"findings": [{"line": 1, "message": "a"}], "warnings": ["a", "b"], "idleRules": []}`:                true,
		`{"findings": [{"line": 1, "message": "a"}], "warnings": ["a"], "idleRules": null}`:                   true,
		`{"findings": [], "warnings": ["a"], "idleRules": []}`:                                                true,
	} {
		difference := old.brokenBy(result{Report: decode(t, later)})
		if (difference != "") != broken {
			t.Errorf("%s: want broken=%t, got the difference %q", later, broken, difference)
		}
	}
}
