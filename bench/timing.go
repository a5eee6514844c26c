package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

const (
	mostTurns  = 101
	outputFile = "output"
)

// A contender is one command to time.
type contender struct {
	name    string
	command []string
	// check judges the output of the first run.
	check func(output []byte) error

	times []time.Duration
	spent time.Duration
}

func (c *contender) median() time.Duration { return median(c.times) }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// race checks each contender's output, which also warms the caches, and then
// times them in turns, so that a change in the machine's load falls on all.
func (b *bench) race(budget time.Duration, contenders ...*contender) error {
	for _, c := range contenders {
		first, err := b.time(c)
		if err != nil {
			return err
		}
		output, err := b.takeOutput()
		if err != nil {
			return err
		}
		if err := c.check(output); err != nil {
			return fmt.Errorf("%s %w", c.name, err)
		}
		if first > budget { // Warm caches mean nothing to a run this long.
			c.times, c.spent = []time.Duration{first}, first
		}
	}
	for range mostTurns {
		for _, c := range contenders {
			if c.spent > budget {
				continue
			}
			elapsed, err := b.time(c)
			if err := errors.Join(err, os.Remove(filepath.Join(b.dir, outputFile))); err != nil {
				return err
			}
			c.times, c.spent = append(c.times, elapsed), c.spent+elapsed
		}
	}
	return nil
}

func (b *bench) time(c *contender) (time.Duration, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(c.command[0], c.command[1:]...)
	cmd.Stderr = &stderr
	elapsed, err := b.runIntoFile(cmd)
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", c.name, err, &stderr)
	}
	return elapsed, nil
}

// runIntoFile times the command from start to exit. Its output goes to a file, because
// the null device takes any amount at no cost.
func (b *bench) runIntoFile(cmd *exec.Cmd) (time.Duration, error) {
	output, err := os.Create(filepath.Join(b.dir, outputFile))
	if err != nil {
		return 0, err
	}
	cmd.Dir, cmd.Stdout = b.dir, output
	start := time.Now()
	err = cmd.Run()
	elapsed := time.Since(start)
	return elapsed, errors.Join(err, output.Close())
}

// takeOutput reads and removes the last run's output.
func (b *bench) takeOutput() ([]byte, error) {
	path := filepath.Join(b.dir, outputFile)
	output, err := os.ReadFile(path)
	return output, errors.Join(err, os.Remove(path))
}
