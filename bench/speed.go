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
	manyWorkloads = 1500
	scaleFrom     = 2000
	scale         = 10
)

func peerTable() table {
	fromRelease := func(name string, generate func() string) func(*bench) ([]string, error) {
		return func(b *bench) ([]string, error) {
			label, text, err := release(name, generate)
			if err != nil {
				return nil, err
			}
			return b.besidePeers(label, text, asStream)
		}
	}
	fromWorkloads := func(f form, suffix string) func(*bench) ([]string, error) {
		return func(b *bench) ([]string, error) {
			label, input, err := fillWithRealWorkloads(f, objectCount(manyWorkloads))
			if err != nil {
				return nil, err
			}
			return b.besidePeers(label+suffix, input.text, f)
		}
	}
	return table{
		title:   "Beside other tools (median time, and its ratio to tolerate's)",
		columns: []string{"Input", "Size", "tolerate", "yq", "kyaml round trip", "Runs"},
		cases: []benchCase{
			{"small", fromRelease("ingress-nginx", smallRelease)},
			{"crds", fromRelease("kube-prometheus-stack", releaseOfCRDs)},
			{"workloads", fromWorkloads(asStream, "")},
			{"resourcelist", fromWorkloads(asResourceList, ", as a ResourceList")},
		},
	}
}

func (b *bench) besidePeers(label, input string, f form) ([]string, error) {
	exactly, exactErr := expect([]byte(input), true)
	loosely, looseErr := expect([]byte(input), false)
	if err := errors.Join(exactErr, looseErr, requireYq(), b.write(b.input, input)); err != nil {
		return nil, err
	}
	objectsInYq := ".items[]"
	if f == asStream {
		objectsInYq = "."
	}
	contenders := []*contender{
		{name: "tolerate", command: append([]string{b.tolerate}, f.arguments(b.input)...), check: exactly.check},
		{name: "yq", command: []string{"yq", yqEdit(objectsInYq), b.input}, check: loosely.check},
		{name: "kyaml", command: []string{b.roundTrip, kinds, added, b.input}, check: loosely.check},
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
			"Input", fmt.Sprintf("%d Deployments", scaleFrom), fmt.Sprintf("%d Deployments", scale*scaleFrom), "Ratio", "Runs",
		},
		cases: []benchCase{
			{"scale-stream", func(b *bench) ([]string, error) { return b.scaling("stream", asStream) }},
			{"scale-resourcelist", func(b *bench) ([]string, error) { return b.scaling("ResourceList", asResourceList) }},
		},
	}
}

func (b *bench) scaling(label string, f form) ([]string, error) {
	var sizes []*contender
	for _, count := range []int{scaleFrom, scale * scaleFrom} {
		file := fmt.Sprintf("%d-%s", count, b.input)
		input, err := f.fill(generatedWorkloads(), objectCount(count))
		if err := errors.Join(err, b.write(file, input.text)); err != nil {
			return nil, err
		}
		sizes = append(sizes, &contender{
			name:    "tolerate",
			command: append([]string{b.tolerate}, f.arguments(file)...),
			check:   func(output []byte) error { return checkEdits(output, count) },
		})
	}
	if err := b.race(b.longBudget(), sizes...); err != nil {
		return nil, err
	}
	small, large := sizes[0].median(), sizes[1].median()
	return []string{label, formatTime(small), formatTime(large), formatRatio(large, small), formatRuns(sizes...)}, nil
}
