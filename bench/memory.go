package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	largeStream = 60e6
	largeList   = 50e6

	explainedRules     = 100
	explainedWorkloads = 1000

	statusBadInput = 2
)

func memoryTable() table {
	cases := []benchCase{
		{"memory-file", func(b *bench) ([]string, error) { return b.largeStream(false) }},
		{"memory-pipe", func(b *bench) ([]string, error) { return b.largeStream(true) }},
		{"endless", (*bench).endlessPipe},
	}
	for _, kind := range []string{resourceListKind, "List"} {
		for _, isJSON := range []bool{false, true} {
			for _, itemsFirst := range []bool{false, true} {
				f := form{kind, isJSON, itemsFirst}
				cases = append(cases, benchCase{"memory-" + f.name(), func(b *bench) ([]string, error) { return b.largeList(f) }})
			}
		}
	}
	return table{
		title:   "Memory (highest peak and median time)",
		columns: []string{"Input", "Size", "Peak RSS", "Ratio to size", "Time", "Runs"},
		cases: append(cases,
			benchCase{"explain", (*bench).explainManyRules},
			benchCase{"nodes", func(b *bench) ([]string, error) { return b.manyNodes(false) }},
			benchCase{"nodes-json", func(b *bench) ([]string, error) { return b.manyNodes(true) }},
		),
	}
}

// rewriting is the trial that applies the rules to an input of a form.
func (b *bench) rewriting(label string, f form, input filled) trial {
	return trial{
		label: label, size: len(input.text), arguments: f.arguments(b.input),
		check: func(stdout, _ []byte) error { return checkEdits(stdout, input.edits) },
	}
}

func (b *bench) largeStream(piped bool) ([]string, error) {
	input, err := asStream.fill(generatedWorkloads(), byteCount(largeStream))
	if err != nil {
		return nil, err
	}
	t := b.rewriting(fmt.Sprintf("%d Deployments, from a ", input.objects), asStream, input)
	if piped {
		t.label, t.arguments = t.label+"pipe", asStream.arguments("-")
		t.stdin = func() io.Reader { return strings.NewReader(input.text) }
	} else {
		t.label, err = t.label+"file", b.write(b.input, input.text)
	}
	if err != nil {
		return nil, err
	}
	return b.memoryRow(t)
}

func (b *bench) largeList(f form) ([]string, error) {
	label, input, err := fillWithRealWorkloads(f, byteCount(largeList))
	if err := errors.Join(err, b.write(b.input, input.text)); err != nil {
		return nil, err
	}
	return b.memoryRow(b.rewriting(label+" in "+f.String(), f, input))
}

func (b *bench) endlessPipe() ([]string, error) {
	return b.memoryRow(trial{
		label: "an endless pipe, refused", arguments: asStream.arguments("-"), status: statusBadInput,
		stdin: func() io.Reader { return &repeater{text: workloadStream(100)} },
		check: func(stdout, stderr []byte) error {
			if len(stdout) > 0 || !bytes.Contains(stderr, []byte("limit")) {
				return fmt.Errorf("did not refuse the input for its size: it printed %d bytes, and\n%s", len(stdout), stderr)
			}
			return nil
		},
	})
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

func (b *bench) explainManyRules() ([]string, error) {
	const file = "explain-rules.yaml"
	manyRules := rulesHeader + "  rules:\n"
	for i := range explainedRules {
		manyRules += fmt.Sprintf("    - add: [pool-%03d:NoExecute]\n", i)
	}
	if err := errors.Join(b.write(file, manyRules), b.write(b.input, workloadStream(explainedWorkloads))); err != nil {
		return nil, err
	}
	return b.memoryRow(trial{
		label:     fmt.Sprintf("`explain`, %d rules that each add to %d Deployments", explainedRules, explainedWorkloads),
		arguments: []string{"explain", "-c", file, b.input},
		check: func(stdout, _ []byte) error {
			got, want := bytes.Count(stdout, []byte("+ pool-")), explainedRules*explainedWorkloads
			if got != want {
				return fmt.Errorf("explained %d additions, not %d", got, want)
			}
			return nil
		},
	})
}

// manyNodes places one Deployment, so that the cost is that of reading the nodes.
func (b *bench) manyNodes(isJSON bool) ([]string, error) {
	const file = "one-deployment.yaml"
	f := asKubectl
	f.isJSON = isJSON
	nodes, err := f.fill([]string{node(0), node(1), node(2), node(3), node(4), node(5)}, byteCount(largeList))
	if err := errors.Join(err, b.write(b.input, nodes.text), b.write(file, deployment(0))); err != nil {
		return nil, err
	}
	return b.memoryRow(trial{
		label: fmt.Sprintf("`--nodes`, %d Nodes in %s", nodes.objects, f), size: len(nodes.text),
		arguments: []string{"explain", "-o", "json", "--nodes", b.input, file},
		check:     func(stdout, _ []byte) error { return checkPlacement(stdout, nodes.objects) },
	})
}

// checkPlacement requires a verdict on every node, and a fit on the half that has no taint.
func checkPlacement(output []byte, nodes int) error {
	var report struct {
		Workloads []struct{ Nodes []struct{ Fits bool } }
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return fmt.Errorf("printed no report: %w", err)
	}
	verdicts := map[bool]int{}
	for _, workload := range report.Workloads {
		for _, placed := range workload.Nodes {
			verdicts[placed.Fits]++
		}
	}
	if verdicts[false] != nodes/2 || verdicts[true] != nodes-nodes/2 {
		return fmt.Errorf("found %d nodes that fit and %d that do not, among %d", verdicts[true], verdicts[false], nodes)
	}
	return nil
}
