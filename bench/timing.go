package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

const mostTurns = 101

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
		var output bytes.Buffer
		first, err := b.time(c, &output)
		if err != nil {
			return err
		}
		if err := c.check(output.Bytes()); err != nil {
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
			elapsed, err := b.time(c, nil)
			if err != nil {
				return err
			}
			c.times, c.spent = append(c.times, elapsed), c.spent+elapsed
		}
	}
	return nil
}

// time runs the command from start to exit. Without a buffer, its output goes to the null device.
func (b *bench) time(c *contender, output *bytes.Buffer) (time.Duration, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(c.command[0], c.command[1:]...)
	cmd.Dir = b.dir
	if output != nil {
		cmd.Stdout, cmd.Stderr = output, &stderr
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", c.name, err, &stderr)
	}
	return time.Since(start), nil
}
