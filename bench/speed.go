package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

const (
	manyWorkloads = 2000
	scale         = 10
)

func peerTable() table {
	fromRelease := func(name string, generate func() string) func(*bench) ([]string, error) {
		return func(b *bench) ([]string, error) {
			label, text, err := release(name, generate)
			if err != nil {
				return nil, err
			}
			return b.besidePeers(label, text)
		}
	}
	return table{
		title:   "Beside other tools (median time, and its ratio to tolerate's)",
		columns: []string{"Input", "Size", "tolerate", "yq", "kustomize patch", "kyaml round trip", "Runs"},
		cases: []benchCase{
			{"small", fromRelease("ingress-nginx", smallRelease)},
			{"crds", fromRelease("kube-prometheus-stack", releaseOfCRDs)},
			{"workloads", func(b *bench) ([]string, error) {
				return b.besidePeers(fmt.Sprintf("%d Deployments", manyWorkloads), workloadStream(manyWorkloads))
			}},
		},
	}
}

func (b *bench) besidePeers(label, input string) ([]string, error) {
	want, err := expect([]byte(input))
	if err := errors.Join(err, requireYq(), b.write(inputFile, input)); err != nil {
		return nil, err
	}
	exactly := func(output []byte) error { return want.check(output, true) }
	loosely := func(output []byte) error { return want.check(output, false) }
	contenders := []*contender{
		{name: "tolerate", command: []string{b.tolerate, "-c", rulesFile, inputFile}, check: exactly},
		{name: "yq", command: []string{"yq", yqExpression, inputFile}, check: loosely},
		{name: "kustomize", command: []string{"kustomize", "build", "."}, check: loosely},
		{name: "kyaml", command: []string{b.roundTrip, kinds, list, inputFile}, check: loosely},
	}
	if err := b.race(b.budget, contenders...); err != nil {
		return nil, err
	}
	ours := contenders[0].median()
	row := []string{label, formatSize(len(input)), formatTime(ours)}
	for _, peer := range contenders[1:] {
		row = append(row, formatTime(peer.median())+" ("+formatRatio(peer.median(), ours)+")")
	}
	return append(row, formatRuns(contenders...)), nil
}

// requireYq tells Mike Farah's yq from the Python program of that name.
func requireYq() error {
	if version, _ := exec.Command("yq", "--version").Output(); !bytes.Contains(version, []byte("mikefarah")) {
		return errors.New("the yq on PATH is missing or another program of that name; run `make bench`")
	}
	return nil
}

func formatRuns(contenders ...*contender) string {
	var runs []string
	for _, c := range contenders {
		runs = append(runs, strconv.Itoa(len(c.times)))
	}
	return strings.Join(runs, ", ")
}

func scalingTable() table {
	return table{
		title: "Ten times the input (median time)",
		columns: []string{
			"Input", fmt.Sprintf("%d Deployments", manyWorkloads), fmt.Sprintf("%d Deployments", scale*manyWorkloads), "Ratio", "Runs",
		},
		cases: []benchCase{
			{"scale-stream", func(b *bench) ([]string, error) { return b.scaling("stream", workloadStream, "-c", rulesFile) }},
			{"scale-resourcelist", func(b *bench) ([]string, error) { return b.scaling("ResourceList", resourceList) }},
		},
	}
}

func (b *bench) scaling(label string, generate func(int) string, arguments ...string) ([]string, error) {
	var sizes []*contender
	for _, count := range []int{manyWorkloads, scale * manyWorkloads} {
		file := fmt.Sprintf("scale-%d.yaml", count)
		if err := b.write(file, generate(count)); err != nil {
			return nil, err
		}
		sizes = append(sizes, &contender{
			name:    "tolerate",
			command: append([]string{b.tolerate, file}, arguments...),
			check:   func(output []byte) error { return checkEdits(itemsOf(output), count) },
		})
	}
	// The ratio needs several runs of the large input too.
	if err := b.race(scale/2*b.budget, sizes...); err != nil {
		return nil, err
	}
	small, large := sizes[0].median(), sizes[1].median()
	return []string{label, formatTime(small), formatTime(large), formatRatio(large, small), formatRuns(sizes...)}, nil
}

// itemsOf cuts off a ResourceList's rules and results, which quote the edit too.
func itemsOf(output []byte) []byte {
	for _, key := range []string{"\nfunctionConfig:", "\nresults:"} {
		output, _, _ = bytes.Cut(output, []byte(key))
	}
	return output
}
