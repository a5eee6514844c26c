package workload

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// Absence is what an absent or empty list means to whatever runs the pods.
type Absence uint8

// Only where an absent list means Create can creating one take nothing away.
const (
	Create   Absence = iota // no tolerations beyond those that are always added
	Inherits                // a parent's list
	Defaults                // the operator's own tolerations
	Unknown
)

// Row says where a kind keeps one of its lists.
type Row struct {
	Pattern Pattern
	// Versions is nil if the path is the same in all of them.
	Versions []string
	Absent   Absence
	// PodSpec is set if the list sits in a real pod spec, and Daemon if the pods run one per node.
	BuiltIn, PodSpec, Daemon bool

	// required counts the steps that lead to a mapping without which there are no pods.
	required int
	// unless holds conditions, "path" or "path=value", that turn Create into Defaults.
	unless []string
	// exact is shared by the row's workloads, if the pattern has no wildcard.
	exact yamlnode.Path
}

type groupKind struct{ group, kind string }

// Table knows the kinds that have toleration lists. Once set up, it is safe for
// concurrent use.
type Table struct{ rows map[groupKind][]*Row }

// customResources has the columns group, kind, versions, path, absent, requires,
// unless, holder, runs, source and reason. CONTRIBUTING.md explains them.
//
//go:embed kinds.tsv
var customResources string

type builtInKind struct {
	kind, path string
	groups     []string
}

func builtIns() []builtInKind {
	const template = "spec.template.spec.tolerations"
	return []builtInKind{
		{"Pod", "spec.tolerations", []string{""}},
		{"PodTemplate", "template.spec.tolerations", []string{""}},
		{"ReplicationController", template, []string{""}},
		{"ReplicaSet", template, []string{"apps", "extensions"}},
		{"Deployment", template, []string{"apps", "extensions"}},
		{"DaemonSet", template, []string{"apps", "extensions"}},
		{"StatefulSet", template, []string{"apps"}},
		{"Job", template, []string{"batch", "extensions"}},
		{"CronJob", "spec.jobTemplate." + template, []string{"batch"}},
	}
}

// BuiltInKinds lists Kubernetes' own kinds that hold a pod spec.
func BuiltInKinds() []string {
	var kinds []string
	for _, builtIn := range builtIns() {
		kinds = append(kinds, builtIn.kind)
	}
	return kinds
}

// NewTable returns the built-in kinds and the known custom resources.
func NewTable() *Table {
	table := &Table{rows: map[groupKind][]*Row{}}
	for _, builtIn := range builtIns() {
		row := newRow(mustParse(builtIn.path))
		row.BuiltIn, row.PodSpec, row.Daemon = true, true, builtIn.kind == "DaemonSet"
		for _, group := range builtIn.groups {
			table.rows[groupKind{group, builtIn.kind}] = []*Row{row}
		}
	}
	_, lines, _ := strings.Cut(customResources, "\n")
	for line := range strings.Lines(lines) {
		cells := strings.Split(line, "\t")
		key := groupKind{cells[0], cells[1]}
		table.rows[key] = append(table.rows[key], parseRow(cells))
	}
	return table
}

func newRow(pattern Pattern) *Row {
	return &Row{Pattern: pattern, required: len(pattern) - 1, exact: pattern.Exact()}
}

func parseRow(cells []string) *Row {
	versions, path, absent, requires, unless, holder, runs := cells[2], cells[3], cells[4], cells[5], cells[6], cells[7], cells[8]
	row := newRow(mustParse(path))
	row.required = len(mustParse(requires+".list")) - 1
	row.PodSpec, row.Daemon = holder == "podspec", runs == "daemon"
	row.Absent = Unknown
	if known := slices.Index([]string{"create", "inherits", "defaults"}, absent); known >= 0 {
		row.Absent = Absence(known)
	}
	if versions != "-" {
		row.Versions = strings.Split(versions, ",")
	}
	if unless != "-" {
		row.unless = strings.Split(unless, ",")
	}
	return row
}

// mustParse is for the project's own paths, each of which has a test.
func mustParse(path string) Pattern {
	pattern, err := ParsePattern(path)
	if err != nil {
		panic(fmt.Sprint("table of kinds: ", err))
	}
	return pattern
}

// Set takes a kind's rows over. Each list is created where the mapping that
// holds it exists; with no patterns, the kind is left alone.
func (t *Table) Set(group, kind string, patterns []Pattern) {
	key := groupKind{group, kind}
	rows := make([]*Row, len(patterns))
	for i, pattern := range patterns {
		rows[i] = newRow(pattern)
		rows[i].PodSpec = len(pattern) > 1 && pattern[len(pattern)-2].Key == "spec"
		for _, old := range t.rows[key] {
			if slices.Equal(old.Pattern, pattern) {
				rows[i].BuiltIn, rows[i].PodSpec, rows[i].Daemon = old.BuiltIn, old.PodSpec, old.Daemon
			}
		}
	}
	t.rows[key] = rows
}

// MayHold reports whether an object of the kind can hold a workload.
func (t *Table) MayHold(apiVersion, kind string) bool {
	group, _ := SplitAPIVersion(apiVersion)
	return len(t.rows[groupKind{group, kind}]) > 0 || strings.HasSuffix(kind, "List")
}

// SplitAPIVersion returns the group, which is empty for the core group, and the version.
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}
