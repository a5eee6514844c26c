package workload

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// tableRows reads kinds.tsv by its header, apart from the code under test.
func tableRows(t *testing.T) []map[string]string {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(customResources, "\n"), "\n")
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
	for _, row := range tableRows(t) {
		t.Run(row["group"]+"/"+row["kind"]+"/"+row["path"], func(t *testing.T) { testRow(t, table, row) })
	}
}

func testRow(t *testing.T, table *Table, row map[string]string) {
	absent, known := map[string]Absence{"create": Create, "inherits": Inherits, "defaults": Defaults, "unknown": Unknown}[row["absent"]]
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
	if found == nil || found.Absent != absent {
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
		if path, value, _ := strings.Cut(condition+"=set", "="); condition != "" {
			value, _, _ = strings.Cut(value, "=")
			if !found.Row.unless.met(object(nest(path, value)), found.Path) {
				t.Errorf("with %s the list would still be created", condition)
			}
		}
	}
}

func TestKindsPageIsCurrent(t *testing.T) {
	const page, marker = "../../docs/kinds.md", "<!-- Generated from internal/workload/kinds.tsv by `make generate`. -->\n"
	var text strings.Builder
	group := ""
	for _, row := range tableRows(t) {
		if row["group"] != group {
			group = row["group"]
			fmt.Fprintf(&text, "\n## %s\n\n| Kind | Path | Absent | Why | Read in |\n|---|---|---|---|---|\n", group)
		}
		kind, absent := row["kind"], row["absent"]
		if row["versions"] != "-" {
			kind += " (" + row["versions"] + ")"
		}
		if absent == "create" {
			absent = "create under `" + row["requires"] + "`"
		}
		if row["unless"] != "-" {
			absent += ", unless `" + row["unless"] + "`"
		}
		fmt.Fprintf(&text, "| %s | `%s` | %s | %s | `%s` |\n", kind, row["path"], absent, row["reason"], row["source"])
	}
	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(old), marker)
	want := introduction + marker + text.String()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(old) != want {
		t.Error("docs/kinds.md is stale; run `make generate`")
	}
}
