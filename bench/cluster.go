package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const (
	largeTeams, smallTeams = 1000, 100
	statusFailedGate       = 1
)

func clusterTable() table {
	return table{
		title:   "A live cluster's dump (median time and highest peak)",
		columns: []string{"Command", "Pods", "Nodes", "Size", "Time", "CPU time", "Growth", "Ratio to `check`", "Peak RSS", "Ratio to size", "Runs"},
		cases:   []benchCase{{"cluster", (*bench).liveCluster}},
	}
}

// liveCluster has several rows, since each is a multiple of another. It prints all but the last, which it returns.
func (b *bench) liveCluster() (last []string, err error) {
	const nodesFile = "cluster-nodes.yaml"
	ofTenth := map[string]time.Duration{}
	for _, teams := range []int{smallTeams, largeTeams} {
		nodes, objects, err := generateDump(teams)
		if err := errors.Join(err, b.write(nodesFile, nodes), b.write(b.input, objects)); err != nil {
			return nil, err
		}
		size := len(nodes) + len(objects)
		var ofCheck time.Duration
		for _, t := range []trial{{
			label: "`check`", arguments: []string{"check", "--nodes", nodesFile, b.input}, status: statusFailedGate,
			check: func(stdout, _ []byte) error { return checkDumpFindings(stdout, teams/teamsPerStranded) },
		}, {
			label: "`impact --add-taint`", status: statusFailedGate,
			arguments: []string{"impact", "--nodes", nodesFile, "--add-taint", "repair:NoExecute", "--on", "eks.amazonaws.com/nodegroup=pool-0", b.input},
			check:     func(stdout, _ []byte) error { return checkDumpImpact(stdout, teams) },
		}} {
			used, runs, err := b.repeat(t)
			if err != nil {
				return nil, err
			}
			growth := "-"
			if teams == largeTeams {
				growth = formatRatio(used.Elapsed, ofTenth[t.label])
			}
			ofTenth[t.label], ofCheck = used.Elapsed, cmp.Or(ofCheck, used.Elapsed)
			if last != nil {
				printRow(last)
			}
			last = []string{
				t.label, strconv.Itoa(teams * podsPerTeam), strconv.Itoa(teams * nodesPerTeam), formatSize(size), formatTime(used.Elapsed), formatTime(used.CPU),
				growth, formatRatio(used.Elapsed, ofCheck), formatSize(used.Peak), formatRatio(used.Peak, size), strconv.Itoa(runs),
			}
		}
	}
	return last, nil
}

// checkDumpFindings requires one error for each Deployment that fits no node, and no other error or warning.
func checkDumpFindings(output []byte, stranded int) error {
	all := regexp.MustCompile(`(?m)^(error|warning) `).FindAll(output, -1)
	right := regexp.MustCompile(`(?m)^error unschedulable: Deployment team-\d+/app-0$`).FindAll(output, -1)
	if len(all) != stranded || len(right) != stranded {
		return fmt.Errorf("made %d findings, %d of them on the %d Deployments that fit no node:\n%.2000s", len(all), len(right), stranded, output)
	}
	return nil
}

// checkDumpImpact requires that a pool's new taint strands its teams' workloads, and evicts the DaemonSets.
func checkDumpImpact(output []byte, teams int) error {
	const workloadsPerTeam = 6
	want := fmt.Sprintf("%d workloads: %d stranded, 2 evicted, ", teams*workloadsPerTeam+2, teams/poolCount*workloadsPerTeam)
	if !bytes.HasPrefix(output, []byte(want)) {
		return fmt.Errorf("did not start with %q:\n%.2000s", want, output)
	}
	return nil
}
