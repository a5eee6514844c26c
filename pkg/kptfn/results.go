package kptfn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/tolerate-fn/tolerate/internal/check"
	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// Results gives a result for each change, warning, finding and failure of a
// plan. A plan that failed has no changes. A finding's ID is in the tag "finding".
func Results(plan *transform.Plan) fn.Results { return ResultsAfter(nil, plan) }

// ResultsAfter is Results without the warnings, findings and failures that are among the
// earlier results, so that a second run adds nothing. A change is always a result.
func ResultsAfter(earlier fn.Results, plan *transform.Plan) fn.Results {
	var results fn.Results
	said := map[resultKey]bool{}
	for _, result := range earlier {
		said[keyOf(result)] = true
	}
	say := func(result *fn.Result) {
		if !said[keyOf(result)] {
			results = append(results, result)
		}
	}
	failed := len(plan.Failures) > 0
	type topic struct {
		id     string
		object transform.Object
	}
	found := map[topic]bool{}
	for _, finding := range plan.Findings {
		failed, found[topic{finding.ID, finding.Object}] = failed || finding.Fatal, true
	}
	for workload := range plan.All() {
		if workload.Changed && !failed {
			results = append(results, result(fn.Info, workload.Object, workload.FieldPath, describeChange(workload)))
		}
	}
	for _, warning := range plan.Warnings {
		if !found[topic{warning.Finding, warning.Object}] {
			say(result(fn.Warning, warning.Object, warning.FieldPath, warning.Message))
		}
	}
	for _, finding := range plan.Findings {
		message := finding.ID + ": " + finding.Message + check.FixText(finding.FixSection, finding.Fix)
		told := result(fn.Severity(finding.Severity), finding.Object, finding.FieldPath, message)
		switch {
		case finding.Fatal:
			told.Severity = fn.Error
		case finding.Waived != "":
			told = result(fn.Info, finding.Object, finding.FieldPath, finding.ID+" is waived: "+finding.Waived)
		}
		told.Tags = map[string]string{"finding": finding.ID}
		say(told)
	}
	for _, failure := range plan.Failures {
		say(result(fn.Error, transform.Object{}, "", failure))
	}
	return results
}

type resultKey struct{ message, path, kind, namespace, name string }

func keyOf(result *fn.Result) resultKey {
	result = cmp.Or(result, &fn.Result{})
	object := cmp.Or(result.ResourceRef, &fn.ResourceRef{})
	return resultKey{result.Message, cmp.Or(result.Field, &fn.Field{}).Path, object.Kind, object.Namespace, object.Name}
}

func describeChange(workload transform.Workload) string {
	var rules, changes []string
	for _, step := range workload.Steps {
		if !slices.Contains(rules, step.Rule) {
			rules = append(rules, step.Rule)
		}
	}
	before, after := toleration.FormatList(workload.Before), toleration.FormatList(workload.After)
	if before != after || workload.Nodes == nil {
		changes = append(changes, "tolerations changed from "+before+" to "+after)
	}
	if nodes := workload.Nodes; nodes != nil {
		changes = append(changes, fmt.Sprintf("nodes changed from [%s] to [%s]",
			nodeselect.Of(nodes.Before.Selector, nodes.Before.Affinity), nodeselect.Of(nodes.After.Selector, nodes.After.Affinity)))
	}
	return strings.Join(changes, ", and ") + " (" + strings.Join(rules, "; ") + ")"
}

func result(severity fn.Severity, object transform.Object, fieldPath, message string) *fn.Result {
	result := &fn.Result{Severity: severity, Message: terminal.SafeLines(message)}
	if object.Kind != "" {
		result.ResourceRef = &fn.ResourceRef{APIVersion: object.APIVersion, Kind: object.Kind, Name: object.Name, Namespace: object.Namespace}
	}
	if fieldPath != "" {
		result.Field = &fn.Field{Path: fieldPath}
	}
	// With a line, the file is the ResourceList itself and not one of the package's.
	if object.File != "" && object.Line == 0 {
		result.File = &fn.File{Path: object.File, Index: object.Index}
	}
	return result
}
