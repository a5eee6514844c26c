package workload

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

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

// Table knows the kinds that have pods. The zero value has the built-in kinds and the
// known custom resources. Once set up, it is safe for concurrent use.
type Table struct{ custom map[groupKind][]*Row }

// customResources has the columns group, kind, versions, path, absent, requires,
// unless, holder, runs, source and reason. CONTRIBUTING.md explains them.
//
//go:embed kinds.tsv
var customResources string

const templatePath = "spec.template.spec.tolerations"

var builtIns = []struct {
	kind, path string
	groups     []string
}{
	{"Pod", "spec.tolerations", []string{""}},
	{"PodTemplate", "template.spec.tolerations", []string{""}},
	{"ReplicationController", templatePath, []string{""}},
	{"ReplicaSet", templatePath, []string{"apps", "extensions"}},
	{"Deployment", templatePath, []string{"apps", "extensions"}},
	{"DaemonSet", templatePath, []string{"apps", "extensions"}},
	{"StatefulSet", templatePath, []string{"apps"}},
	{"Job", templatePath, []string{"batch", "extensions"}},
	{"CronJob", "spec.jobTemplate." + templatePath, []string{"batch"}},
}

// BuiltInKinds lists Kubernetes' own kinds that hold a pod spec.
func BuiltInKinds() []string {
	var kinds []string
	for _, builtIn := range builtIns {
		kinds = append(kinds, builtIn.kind)
	}
	return kinds
}

// builtInRows has a row for each of builtIns.
var builtInRows = sync.OnceValue(func() []*Row {
	rows := make([]*Row, len(builtIns))
	for i, builtIn := range builtIns {
		rows[i] = newRow(mustParse(builtIn.path))
		rows[i].BuiltIn, rows[i].PodSpec, rows[i].Daemon = true, true, builtIn.kind == "DaemonSet"
	}
	return rows
})

// knownKinds parses a kind's rows when it is first met, since a run meets few.
var knownKinds = sync.OnceValue(func() map[groupKind]func() []*Row {
	kinds, lines := map[groupKind]func() []*Row{}, map[groupKind][]string{}
	for i, builtIn := range builtIns {
		for _, group := range builtIn.groups {
			kinds[groupKind{group, builtIn.kind}] = func() []*Row { return builtInRows()[i : i+1] }
		}
	}
	_, body, _ := strings.Cut(customResources, "\n")
	for line := range strings.Lines(body) {
		cells := strings.SplitN(line, "\t", 3)
		key := groupKind{cells[0], cells[1]}
		lines[key] = append(lines[key], line)
	}
	for key, own := range lines {
		kinds[key] = sync.OnceValue(func() (rows []*Row) {
			for _, line := range own {
				rows = append(rows, parseRow(strings.Split(line, "\t")))
			}
			return rows
		})
	}
	return kinds
})

// rows also reports whether the table has the kind, which it may with no rows.
func (t *Table) rows(group, kind string) (rows []*Row, listed bool) {
	if rows, ok := t.custom[groupKind{group, kind}]; ok {
		return rows, true
	}
	if known := knownKinds()[groupKind{group, kind}]; known != nil {
		return known(), true
	}
	return nil, false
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
// holds it exists; with no paths, the kind is left alone.
func (t *Table) Set(group, kind string, paths []string) error {
	old, _ := t.rows(group, kind)
	var rows []*Row
	for _, path := range paths {
		pattern, err := ParsePattern(path)
		if err != nil {
			return fmt.Errorf("custom kind %q: %w", kind, err)
		}
		row := newRow(pattern)
		row.PodSpec = len(pattern) > 1 && pattern[len(pattern)-2].Key == "spec"
		for _, same := range old {
			if slices.Equal(same.Pattern, pattern) {
				row.BuiltIn, row.PodSpec, row.Daemon = same.BuiltIn, same.PodSpec, same.Daemon
			}
		}
		rows = append(rows, row)
	}
	if t.custom == nil {
		t.custom = map[groupKind][]*Row{}
	}
	t.custom[groupKind{group, kind}] = rows
	return nil
}

// IsList reports whether the items of an object of this type are objects of their own.
func (t *Table) IsList(apiVersion, kind string) bool {
	if !strings.HasSuffix(kind, "List") {
		return false
	}
	_, listed := t.rows(Object{APIVersion: apiVersion}.Group(), kind)
	return !listed
}

// MayHold reports whether an object of this type can hold a workload.
func (t *Table) MayHold(apiVersion, kind string) bool {
	rows, _ := t.rows(Object{APIVersion: apiVersion}.Group(), kind)
	return len(rows) > 0 || strings.HasSuffix(kind, "List")
}
