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
	"strconv"
	"time"
)

const (
	mostMemoryRuns = 3
	// launchArgument makes this program a launcher. Linux starts a child's peak at
	// its parent's, so the parent of what is measured must be fresh and small.
	launchArgument = "launch"
)

// usage is what a launcher saw.
type usage struct {
	Status       int
	Elapsed, CPU time.Duration
	Peak         int
}

// A trial is a call of tolerate whose memory is measured.
type trial struct {
	label string
	// size is that of the input, or 0 if the peak is not to be compared with it.
	size      int
	arguments []string
	// stdin, if set, gives each run a pipe.
	stdin  func() io.Reader
	status int
	check  func(stdout, stderr []byte) error
}

// repeat runs the trial until it has had its runs or its budget, and checks each run. It returns the highest peak and the median times.
func (b *bench) repeat(t trial) (all usage, runs int, err error) {
	var spent time.Duration
	var times, cpuTimes []time.Duration
	for len(times) == 0 || len(times) < mostMemoryRuns && spent <= b.longBudget() {
		used, err := b.usageOf(t)
		if err != nil {
			return usage{}, 0, err
		}
		all.Peak, spent, times, cpuTimes = max(all.Peak, used.Peak), spent+used.Elapsed, append(times, used.Elapsed), append(cpuTimes, used.CPU)
	}
	all.Elapsed, all.CPU = median(times), median(cpuTimes)
	return all, len(times), nil
}

func (b *bench) memoryRow(t trial) ([]string, error) {
	used, runs, err := b.repeat(t)
	size, ratio := "-", "-"
	if t.size > 0 {
		size, ratio = formatSize(t.size), formatRatio(used.Peak, t.size)
	}
	return []string{t.label, size, formatSize(used.Peak), ratio, formatTime(used.Elapsed), strconv.Itoa(runs)}, err
}

func (b *bench) usageOf(t trial) (usage, error) {
	self, err := os.Executable()
	if err != nil {
		return usage{}, err
	}
	var stderr bytes.Buffer
	report := filepath.Join(b.dir, "usage.json")
	cmd := exec.Command(self, append([]string{launchArgument, report, b.tolerate}, t.arguments...)...)
	cmd.Stderr = &stderr
	if t.stdin != nil {
		cmd.Stdin = t.stdin()
	}
	if _, err := b.runIntoFile(cmd); err != nil {
		return usage{}, fmt.Errorf("%w\n%s", err, &stderr)
	}
	var used usage
	stdout, outputErr := b.takeOutput()
	data, err := os.ReadFile(report)
	if err := errors.Join(outputErr, err, json.Unmarshal(data, &used), os.Remove(report)); err != nil {
		return usage{}, err
	}
	if used.Status != t.status {
		return usage{}, fmt.Errorf("tolerate exited with %d, not %d:\n%.2000s", used.Status, t.status, &stderr)
	}
	if err := t.check(stdout, stderr.Bytes()); err != nil {
		return usage{}, fmt.Errorf("tolerate %w", err)
	}
	return used, nil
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
	state := cmd.ProcessState
	used := usage{Status: state.ExitCode(), Elapsed: time.Since(start), CPU: state.UserTime() + state.SystemTime(), Peak: peakOf(state)}
	if used.Peak == 0 {
		return errors.New("this system reports no peak memory; leave those cases out with -case")
	}
	data, err := json.Marshal(used)
	return errors.Join(err, os.WriteFile(os.Args[2], data, 0o600))
}
