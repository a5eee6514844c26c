//go:build e2e

package compat

import (
	"encoding/json"
	"flag"
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var everyShape = flag.Bool("every-shape", false, "run each mode on every shape of list, not on one of them")

type testCase struct {
	mode  mode
	input input
	shape shape
}

func (c testCase) name() string { return path.Join(c.mode.name, c.input.name, c.shape.name) }

// casesOf runs each mode on each input as a stream and as one shape of list. The names pick the
// shape, so a new mode or input leaves the other cases as they are. The sample gets every shape.
func casesOf(inputs []input) []testCase {
	var cases []testCase
	for _, m := range modes {
		for _, in := range inputs {
			cases = append(cases, testCase{m, in, stream})
			picked := listShapes[crc32.ChecksumIEEE([]byte(m.name+in.name))%uint32(len(listShapes))]
			for _, s := range listShapes {
				if s == picked || in.name == sampleInput || *everyShape {
					cases = append(cases, testCase{m, in, s})
				}
			}
		}
	}
	return cases
}

func TestResults(t *testing.T) {
	eachRelease(t, func(t *testing.T, release tree) {
		cases := casesOf(inputsOf(t, release))
		if !slices.ContainsFunc(cases, func(c testCase) bool { return c.input.name == sampleInput }) {
			t.Fatalf("the corpus lacks %s", sampleInput)
		}
		nodes := readFile(t, release.dir, "examples", "placement", "nodes.yaml")
		excuses, schema := excusesFor(t, release), readFile(t, release.dir, "functionconfig", "schema.json")
		newFindings := findings(func(id string) bool { return !strings.Contains(schema, strconv.Quote(id)) })
		for _, c := range cases {
			t.Run(c.name(), func(t *testing.T) {
				t.Parallel()
				text := c.shape.render(t, c.input, c.mode.rulesFor(c.input))
				old, now := c.run(t, release, text, nodes), c.run(t, current, text, nodes)
				if c.input.name == sampleInput && (old.Status != c.mode.status || old.Stdout == text) {
					t.Fatalf("the mode does not do its job: the release exits with %d\n%s", old.Status, old.stderr)
				}
				old, now = newFindings(old, now)
				if difference := excuses.difference(c, old, now); difference != "" {
					t.Errorf("tolerate %s (-%s +now):\n%.3000s\n%.1000s", c.mode.args, release.name, difference, now.stderr)
				}
			})
		}
	})
}

// result is what a run leaves behind. The exported fields are promised.
type result struct {
	Status int
	// Stdout is without the parts that are compared as data.
	Stdout string
	// File is input.yaml after the run, and after the diff that it printed is applied.
	File string
	// Report is the JSON report, and Results are those of a ResourceList.
	Report, Results any
	stderr          string
}

func (c testCase) run(t *testing.T, source tree, text, nodes string) result {
	t.Helper()
	dir, args := t.TempDir(), strings.Fields(c.mode.args)
	writeFile(t, dir, "input.yaml", text)
	writeFile(t, dir, "nodes.yaml", nodes)
	if !c.mode.noRules && c.shape.kind != resourceList {
		writeFile(t, dir, "rules.yaml", c.mode.rulesFor(c.input))
		args = append(args, "-c", "rules.yaml")
	}
	ended := source.run(t, dir, text, args...)
	got := result{Status: ended.status, Stdout: ended.stdout, stderr: ended.stderr}

	switch {
	case c.mode.prints == jsonReport:
		got.Stdout, got.Report = "", decode(t, ended.stdout)
	case c.mode.prints == unifiedDiff && ended.stdout != "":
		writeFile(t, dir, "changes.diff", ended.stdout)
		must(t, command(dir, "patch", "--strip=0", "--fuzz=0", "--batch", "--input=changes.diff"))
		got.Stdout = ""
	}
	got.File = readFile(t, dir, "input.yaml")
	report, err := os.ReadFile(filepath.Join(dir, "report.json"))
	if !os.IsNotExist(err) {
		must(t, err)
		got.Report = decode(t, string(report))
	}
	if c.shape.kind == resourceList {
		var printed, written any
		got.Stdout, printed = cutResults(t, got.Stdout, c.shape)
		got.File, written = cutResults(t, got.File, c.shape)
		got.Results = []any{printed, written}
	}
	return got
}

var resultsKey = regexp.MustCompile(`\n(results|  "results"):`)

// cutResults parts a ResourceList into the text before its results, and the data from there on.
func cutResults(t *testing.T, list string, s shape) (before string, rest any) {
	t.Helper()
	at := resultsKey.FindStringIndex(list)
	switch {
	case at == nil:
		return list, nil
	case s.isJSON:
		return list[:at[0]], decode(t, "{"+list[at[0]:])
	default:
		return list[:at[0]], decode(t, toJSON(t, list[at[0]:]))
	}
}

func decode(t *testing.T, text string) any {
	t.Helper()
	var data any
	if text != "" {
		must(t, json.Unmarshal([]byte(text), &data))
	}
	return data
}
