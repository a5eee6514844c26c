package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestDiff(t *testing.T) {
	for name, test := range map[string]struct{ before, after, want string }{
		"from nothing": {"", "a\n", "@@ -0,0 +1 @@\n+a\n"},
		"to nothing":   {"a\nb\n", "", "@@ -1,2 +0,0 @@\n-a\n-b\n"},
		"no last newline": {"a\nb", "a\nb\nc",
			"@@ -1,2 +1,3 @@\n a\n-b\n\\ No newline at end of file\n+b\n+c\n\\ No newline at end of file\n"},
		"six lines apart": {"a\n1\n2\n3\n4\n5\n6\nb\n", "1\n2\n3\n4\n5\n6\nB\n",
			"@@ -1,8 +1,7 @@\n-a\n 1\n 2\n 3\n 4\n 5\n 6\n-b\n+B\n"},
		"seven lines apart": {"a\n1\n2\n3\n4\n5\n6\n7\nb\n", "1\n2\n3\n4\n5\n6\n7\nB\n",
			"@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n@@ -6,4 +5,4 @@\n 5\n 6\n 7\n-b\n+B\n"},
	} {
		if got, want := Diff("./f", []byte(test.before), []byte(test.after)), "--- f\n+++ f\n"+test.want; got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
	if got := Diff("f", []byte("same"), []byte("same")); got != "" {
		t.Errorf("equal texts: got %q", got)
	}
}

// changedLines checks that the changes turn before into after, and counts their lines.
func changedLines(t *testing.T, before, after []string) int {
	t.Helper()
	var rebuilt []string
	at, count := 0, 0
	for _, change := range changesBetween(before, after) {
		rebuilt = append(append(rebuilt, before[at:change.from.x]...), after[change.from.y:change.to.y]...)
		at, count = change.to.x, count+change.to.x-change.from.x+change.to.y-change.from.y
	}
	if !slices.Equal(append(rebuilt, before[at:]...), after) {
		t.Fatalf("the changes do not lead from %q to %q", before, after)
	}
	return count
}

func randomLines(random *rand.Rand, count, kinds int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintln(random.IntN(kinds))
	}
	return lines
}

func commonLength(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, line := range a {
		above := slices.Clone(row)
		for j := range b {
			if row[j+1] = max(row[j], above[j+1]); line == b[j] {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func TestChangesAreMinimal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		kinds := 1 + random.IntN(8)
		before, after := randomLines(random, random.IntN(25), kinds), randomLines(random, random.IntN(25), kinds)
		if got, want := changedLines(t, before, after), len(before)+len(after)-2*commonLength(before, after); got != want {
			t.Fatalf("%q to %q: %d lines changed, want %d", before, after, got, want)
		}
	}
}

func TestUnrelatedTextsPastTheSearchDepth(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, kinds := range []int{2, 50, 3000, 1 << 30} {
		changedLines(t, randomLines(random, 4*searchDepth, kinds), randomLines(random, 3*searchDepth, kinds))
	}
}

// release has a workload whose list gets three more lines after each stretch of padding.
func release(workloads, padding int, named bool) (before, after []byte) {
	for i := range workloads {
		text := "---\nkind: Pod\n" + strings.Repeat("  description: as in a CRD\n", padding)
		if named {
			text += fmt.Sprintf("metadata: {name: pod-%d}\n", i)
		}
		text += "spec:\n  tolerations:\n  - key: a\n    operator: Exists\n"
		before = append(before, text...)
		after = append(after, text+"  - key: b\n    operator: Exists\n    effect: NoSchedule\n"...)
	}
	return before, after
}

func TestThousandsOfEditsStayMinimal(t *testing.T) {
	const workloads = 3000
	for _, named := range []bool{true, false} {
		before, after := release(workloads, 5, named)
		if got := changedLines(t, splitLines(before), splitLines(after)); got != 3*workloads {
			t.Errorf("named %t: %d lines changed, want %d", named, got, 3*workloads)
		}
	}
}

func TestOtherProgramsApplyTheDiff(t *testing.T) {
	many, manyEdited := release(500, 1, true)
	texts := map[string][2]string{
		"./crlf.yaml":         {"a\r\nb\r\n", "a\r\nnew\r\nb\r\n"},
		"mixed ends.yaml":     {"a\nb\r\nc\rd\n", "a\nb\r\nnew\r\nc\rd\n"},
		"d/no-newline.yaml":   {"a\nb", "a\nb\nc"},
		"gains-newline.yaml":  {"a\r\nb", "a\r\nb\r\n"},
		"keeps-none.yaml":     {"\ufeffa\nb", "\ufeffa\nnew\nb"},
		"d/zürich.yaml":       {"---\n-- a\n", "++ b\n"},
		"tab\t\"quote\".yaml": {"a\n", "b\n"},
		"many.yaml":           {string(many), string(manyEdited)},
	}
	for _, command := range [][]string{{"patch", "-p0", "--batch"}, {"git", "apply", "-p0"}} {
		t.Run(command[0], func(t *testing.T) {
			if _, err := exec.LookPath(command[0]); err != nil {
				if os.Getenv("CI") != "" {
					t.Fatal(err)
				}
				t.Skip(err)
			}
			inTree(t, "d/other")
			diff := ""
			for name, text := range texts {
				must(t, os.WriteFile(name, []byte(text[0]), 0o644))
				diff += Diff(name, []byte(text[0]), []byte(text[1]))
			}
			apply := exec.Command(command[0], command[1:]...)
			apply.Stdin, apply.Env = strings.NewReader(diff), []string{"GIT_CONFIG_NOSYSTEM=1"}
			if out, err := apply.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			for name, text := range texts {
				if got, err := os.ReadFile(name); err != nil || string(got) != text[1] {
					t.Errorf("%s: got %q and %v, want %q", name, got, err, text[1])
				}
			}
		})
	}
}

func BenchmarkDiff(b *testing.B) {
	for _, size := range []struct{ workloads, padding int }{{10, 18_000}, {5000, 35}} {
		before, after := release(size.workloads, size.padding, true)
		b.Run(fmt.Sprintf("%d edits in %d kB", size.workloads, len(before)/1000), func(b *testing.B) {
			for b.Loop() {
				Diff("f", before, after)
			}
		})
	}
}
