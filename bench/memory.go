package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	largeStream = 60e6
	memoryRuns  = 3
	// launchArgument makes this program a launcher. Linux starts a child's peak at
	// its parent's, so the parent of what is measured must be fresh and small.
	launchArgument = "launch"
	statusBadInput = 2
)

// usage is what a launcher saw.
type usage struct {
	Status  int
	Elapsed time.Duration
	Peak    int
}

func memoryTable() table {
	return table{
		title:   fmt.Sprintf("Memory (highest peak and median time of %d runs)", memoryRuns),
		columns: []string{"Input", "Size", "Peak RSS", "Ratio to size", "Time"},
		cases: []benchCase{
			{"memory-file", func(b *bench) ([]string, error) { return b.largeStream("a file", inputFile) }},
			{"memory-pipe", func(b *bench) ([]string, error) { return b.largeStream("a pipe", "-") }},
			{"endless", (*bench).endlessPipe},
		},
	}
}

func (b *bench) largeStream(label, path string) ([]string, error) {
	count := 2 * largeStream / len(workloadStream(2))
	input := workloadStream(count)
	if err := b.write(inputFile, input); err != nil {
		return nil, err
	}
	stdin := func() io.Reader {
		if path != "-" {
			return nil
		}
		return strings.NewReader(input)
	}
	worst, err := b.worstUsage(path, stdin, func(status int, stdout, stderr []byte) error {
		if status != 0 {
			return fmt.Errorf("exited with %d:\n%s", status, stderr)
		}
		return checkEdits(stdout, count)
	})
	return []string{
		fmt.Sprintf("%d Deployments, from %s", count, label),
		formatSize(len(input)), formatSize(worst.Peak), formatRatio(worst.Peak, len(input)), formatTime(worst.Elapsed),
	}, err
}

func (b *bench) endlessPipe() ([]string, error) {
	stdin := func() io.Reader { return &repeater{text: workloadStream(100)} }
	worst, err := b.worstUsage("-", stdin, func(status int, stdout, stderr []byte) error {
		if status != statusBadInput || len(stdout) > 0 || !bytes.Contains(stderr, []byte("limit")) {
			return fmt.Errorf("did not refuse the input: it exited with %d and printed %d bytes:\n%s", status, len(stdout), stderr)
		}
		return nil
	})
	return []string{"an endless pipe, refused", "-", formatSize(worst.Peak), "-", formatTime(worst.Elapsed)}, err
}

type repeater struct {
	text string
	at   int
}

func (r *repeater) Read(buffer []byte) (int, error) {
	n := copy(buffer, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func (b *bench) worstUsage(path string, stdin func() io.Reader, check func(status int, stdout, stderr []byte) error) (usage, error) {
	self, err := os.Executable()
	if err != nil {
		return usage{}, err
	}
	var peak int
	var times []time.Duration
	for range memoryRuns {
		var stdout, stderr bytes.Buffer
		report := filepath.Join(b.dir, "usage.json")
		cmd := exec.Command(self, launchArgument, report, b.tolerate, "-c", rulesFile, path)
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = b.dir, stdin(), &stdout, &stderr
		if err := cmd.Run(); err != nil {
			return usage{}, fmt.Errorf("%w\n%s", err, &stderr)
		}
		var used usage
		data, err := os.ReadFile(report)
		if err := errors.Join(err, json.Unmarshal(data, &used)); err != nil {
			return usage{}, err
		}
		if err := check(used.Status, stdout.Bytes(), stderr.Bytes()); err != nil {
			return usage{}, fmt.Errorf("tolerate %w", err)
		}
		peak, times = max(peak, used.Peak), append(times, used.Elapsed)
	}
	return usage{Peak: peak, Elapsed: median(times)}, nil
}

// launch runs `bench launch REPORT PROGRAM ARGUMENT...`, and writes the program's usage to REPORT.
func launch() error {
	if len(os.Args) < 4 {
		return errors.New("usage: bench launch REPORT PROGRAM [ARGUMENT]")
	}
	cmd := exec.Command(os.Args[3], os.Args[4:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	used := usage{Status: cmd.ProcessState.ExitCode(), Elapsed: time.Since(start), Peak: peakOf(cmd.ProcessState)}
	if used.Peak == 0 {
		return errors.New("this system reports no peak memory; leave those cases out with -case")
	}
	data, err := json.Marshal(used)
	return errors.Join(err, os.WriteFile(os.Args[2], data, 0o600))
}
