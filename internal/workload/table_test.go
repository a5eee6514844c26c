package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// tableRows reads a table by its header, apart from the code under test.
func tableRows(t *testing.T, table string) []map[string]string {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(table, "\n"), "\n")
	header := strings.Split(lines[0], "\t")
	var rows []map[string]string
	for _, line := range lines[1:] {
		cells := strings.Split(line, "\t")
		if len(cells) != len(header) || slices.Contains(cells, "") {
			t.Fatalf("a row needs %d cells, none of them empty: %s", len(header), line)
		}
		row := map[string]string{}
		for i, name := range header {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// nest returns YAML for a mapping that holds the value at the path.
func nest(path, value string) string {
	for _, name := range slices.Backward(strings.Split(path, ".")) {
		for strings.HasSuffix(name, "[]") {
			name, value = strings.TrimSuffix(name, "[]"), "["+value+"]"
		}
		value = "{" + strings.ReplaceAll(name, "*", "some") + ": " + value + "}"
	}
	return value
}

func TestEveryRow(t *testing.T) {
	table := &Table{}
	for _, row := range tableRows(t, customResources) {
		t.Run(row["group"]+"/"+row["kind"]+"/"+row["path"], func(t *testing.T) { testRow(t, table, row) })
	}
}

func testRow(t *testing.T, table *Table, row map[string]string) {
	word, _, conditional := strings.Cut(row["absent"], " if ")
	absent, known := map[string]Absence{"create": Create, "inherits": Inherits, "defaults": Defaults, "unknown": Unknown}[word]
	rest, isPrefix := strings.CutPrefix(row["path"], row["requires"]+".")
	if !known || !isPrefix || strings.ContainsAny(rest, "[*") ||
		!slices.Contains([]string{"podspec", "settings"}, row["holder"]) {
		t.Fatalf("malformed row: %v", row)
	}
	version, _, _ := strings.Cut(strings.Replace(row["versions"], "-", "v1", 1), ",")
	object := func(body string) *yaml.Node {
		return yaml.MustParse(fmt.Sprintf("{apiVersion: %s/%s, kind: %s, <<: %s}", row["group"], version, row["kind"], body)).YNode()
	}
	find := func(root *yaml.Node) *Found {
		resources, err := table.Read(root, "", "")
		if err != nil {
			t.Fatal(err)
		}
		path := strings.NewReplacer("[]", "[0]", "*", "some").Replace(row["path"])
		for _, found := range resources[0].Workloads {
			if found.Path.String() == path {
				return &found
			}
		}
		return nil
	}

	if found := find(object(nest(row["path"], "[{key: own}]"))); found == nil || len(found.Tolerations) != 1 || !found.Decides(found.Tolerations) {
		t.Fatalf("an existing list was not read: %+v", found)
	}
	if found := find(object(nest(row["requires"], "null"))); found != nil {
		t.Errorf("%s would be invented", row["requires"])
	}
	bare := object(nest(row["requires"], "{}"))
	found := find(bare)
	if found == nil || found.Absent != absent && (!conditional || found.Absent != Create) {
		t.Fatalf("without a list: got %+v, want %s", found, row["absent"])
	}
	added := []toleration.Entry{toleration.For(toleration.NodeFailures()[0])}
	var edits Edits
	edits.Add(&found.Workload, Scheduling{Tolerations: added})
	edited, err := edits.Apply(bare)
	if err != nil || !toleration.SameList(find(edited).Tolerations, added) {
		t.Errorf("the list was not created: %v", err)
	}
	for condition := range strings.SplitSeq(strings.TrimPrefix(row["unless"], "-"), ",") {
		if path, value, _ := strings.Cut(condition+"=set", "="); condition != "" && !strings.Contains(condition, "&") {
			value, _, _ = strings.Cut(value, "=")
			if !found.Row.unless.met(object(nest(path, value)), found.Path) {
				t.Errorf("with %s the list would still be created", condition)
			}
		}
	}
}

// kindsOf returns the kinds of a table, each once.
func kindsOf(t *testing.T, table, column string) []groupKind {
	t.Helper()
	var kinds []groupKind
	for _, row := range tableRows(t, table) {
		for kind := range strings.SplitSeq(row[column], ",") {
			kind, _, _ = strings.Cut(kind, "@")
			if key := (groupKind{row["group"], kind}); !slices.Contains(kinds, key) {
				kinds = append(kinds, key)
			}
		}
	}
	return kinds
}

// sample returns a path that both patterns stand for, or nil.
func sample(a, b Pattern) yamlnode.Path {
	if len(a) != len(b) {
		return nil
	}
	path := make(yamlnode.Path, len(a))
	for i, step := range a {
		if step.each {
			step = b[i]
		}
		path[i] = step.Step
	}
	if !a.Matches(path) || !b.Matches(path) {
		return nil
	}
	return path
}

func TestEveryFactIsAboutARow(t *testing.T) {
	isRow := func(kind groupKind, pattern Pattern) bool {
		return slices.ContainsFunc(knownRows(kind), func(row *Row) bool { return sample(row.Pattern, pattern) != nil })
	}
	for _, kind := range kindsOf(t, operatorTable, "kinds") {
		home := kind
		for _, f := range knownFacts(kind) {
			if !isRow(kind, f.list) {
				t.Errorf("%s has no row for %s", kind.kind, f.list)
			}
			for i, step := range f.field {
				if step.each && (i >= len(f.list) || f.list[i] != step) {
					t.Errorf("%s: %s has a wildcard that %s does not fill", kind.kind, f.field, f.list)
				}
			}
			if f.verb == within {
				home.kind = f.text
			}
			if f.verb == under && (!isRow(home, f.field) || home == kind && sample(f.list, f.field) != nil) {
				t.Errorf("%s: %s is no parent for %s", kind.kind, f.field, f.list)
			}
		}
	}
}

// Without a fact, the pods of such a row would be placed as if it had no parent.
func TestEveryHeirHasAFact(t *testing.T) {
	for _, kind := range kindsOf(t, customResources, "kind") {
		for _, row := range knownRows(kind) {
			settles := func(f *fact) bool {
				return slices.Contains([]verb{under, idle, shared, unsure}, f.verb) && sample(f.list, row.Pattern) != nil
			}
			if row.absent.value == Inherits && !slices.ContainsFunc(knownFacts(kind), settles) {
				t.Errorf("%s: nothing says what %s inherits from", kind.kind, row.Pattern)
			}
		}
	}
}
