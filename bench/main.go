// Command bench measures tolerate's whole process beside other tools that make
// the same edit, and prints Markdown tables. Run it with `make bench`;
// docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const module = "github.com/tolerate-fn/tolerate"

// A table is a heading, the names of its columns, and the cases that fill it.
type table struct {
	title   string
	columns []string
	cases   []benchCase
}

type benchCase struct {
	name    string
	measure func(*bench) ([]string, error)
}

func tables() []table {
	return []table{peerTable(), runOnTable(), scalingTable(), memoryTable(), clusterTable()}
}

// bench is what all cases share.
type bench struct {
	// dir holds the inputs, and is the programs' working directory.
	dir                 string
	tolerate, roundTrip string
	// input is the running case's own file in dir.
	input string
	// budget is the time after which a program gets no more turns in one case.
	budget time.Duration
}

// longBudget is for cases with a large input, which need several runs too.
func (b *bench) longBudget() time.Duration { return 5 * b.budget }

func main() {
	work := run
	if len(os.Args) > 1 && os.Args[1] == launchArgument {
		work = launch
	}
	if err := work(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var b bench
	only := flag.String("case", "", "run only these `cases`, separated by commas: "+strings.Join(caseNames(), ", "))
	flag.DurationVar(&b.budget, "budget", 5*time.Second, "time for each program in each case")
	flag.StringVar(&b.dir, "keep", "", "work in this `directory`, and leave the inputs there, named after their cases")
	flag.StringVar(&b.tolerate, "binary", "", "measure the tolerate at this `path` instead of building one")
	flag.Parse()
	picked, err := pick(*only, flag.Args())
	if err != nil {
		return err
	}
	if b.dir == "" {
		b.dir, err = os.MkdirTemp("", "tolerate-bench-")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	}
	if err := b.prepare(); err != nil {
		return err
	}
	fmt.Printf("%s, %d CPUs, %s/%s, %s\n", processor(), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, t := range tables() {
		if err := b.print(t, picked); err != nil {
			return err
		}
	}
	return nil
}

func caseNames() []string {
	var names []string
	for _, t := range tables() {
		for _, c := range t.cases {
			names = append(names, c.name)
		}
	}
	return names
}

func pick(only string, arguments []string) ([]string, error) {
	if len(arguments) > 0 {
		return nil, fmt.Errorf("unexpected argument %q; pick cases with -case", arguments[0])
	}
	if only == "" {
		return caseNames(), nil
	}
	picked := strings.Split(only, ",")
	for _, name := range picked {
		if !slices.Contains(caseNames(), name) {
			return nil, fmt.Errorf("there is no case %q; use %s", name, strings.Join(caseNames(), ", "))
		}
	}
	return picked, nil
}

func (b *bench) prepare() (err error) {
	// The programs run in dir, where a relative path would lead elsewhere.
	b.dir, err = filepath.Abs(b.dir)
	if err := errors.Join(err, os.MkdirAll(b.dir, 0o750)); err != nil {
		return err
	}
	if b.tolerate == "" {
		b.tolerate, err = b.build("tolerate", module)
	} else {
		b.tolerate, err = filepath.Abs(b.tolerate)
	}
	if err != nil {
		return err
	}
	b.roundTrip, err = b.build("roundtrip", module+"/bench/roundtrip")
	return errors.Join(err, b.write(rulesFile, rules))
}

// build compiles a program as a release does: static, trimmed and stripped.
func (b *bench) build(name, pkg string) (string, error) {
	path := filepath.Join(b.dir, name)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, pkg)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, out)
	}
	return path, nil
}

func (b *bench) write(name, text string) error {
	return os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600)
}

func (b *bench) print(t table, picked []string) error {
	cases := slices.DeleteFunc(t.cases, func(c benchCase) bool { return !slices.Contains(picked, c.name) })
	if len(cases) == 0 {
		return nil
	}
	fmt.Printf("\n### %s\n\n", t.title)
	printRow(t.columns)
	fmt.Println("|---" + strings.Repeat("|---:", len(t.columns)-1) + "|")
	for _, c := range cases {
		b.input = c.name + ".yaml"
		if strings.Contains(c.name, "json") {
			b.input = c.name + ".json"
		}
		row, err := c.measure(b)
		if err != nil {
			return fmt.Errorf("case %s: %w", c.name, err)
		}
		printRow(row)
	}
	return nil
}

func printRow(cells []string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if name, model, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(name) == "model name" {
			return strings.TrimSpace(model)
		}
	}
	return "Unknown processor"
}

func formatSize(bytes int) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.0f KB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

func formatTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func formatRatio[T int | time.Duration](a, b T) string {
	return fmt.Sprintf("%.1fx", float64(a)/float64(b))
}
