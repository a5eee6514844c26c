package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

const runOnRules = rulesHeader + `  pools:
    system:
      labels: {role: system}
      taints: [CriticalAddonsOnly=true:NoSchedule]
  rules:
    - runOn: system
`

var systemTaint = corev1.Taint{Key: "CriticalAddonsOnly", Value: "true", Effect: corev1.TaintEffectNoSchedule}

func runOnTable() table {
	return table{
		title:   "Moving pods to a pool, beside adding a toleration (median time)",
		columns: []string{"Input", "`add`", "`runOn`", "Ratio", "Runs"},
		cases:   []benchCase{{"runon", (*bench).runOnBesideAdd}},
	}
}

func (b *bench) runOnBesideAdd() ([]string, error) {
	const file = "runon-rules.yaml"
	label, input, err := fillWithRealWorkloads(asStream, objectCount(manyWorkloads))
	if err != nil {
		return nil, err
	}
	want, err := expect([]byte(input.text), true)
	if err := errors.Join(err, b.write(b.input, input.text), b.write(file, runOnRules)); err != nil {
		return nil, err
	}
	add := &contender{name: "add", command: []string{b.tolerate, "-c", rulesFile, b.input}, check: want.check}
	runOn := &contender{
		name: "runOn", command: []string{b.tolerate, "-c", file, b.input},
		check: func(output []byte) error { return checkRunOn([]byte(input.text), output) },
	}
	if err := b.race(b.budget, add, runOn); err != nil {
		return nil, err
	}
	return []string{
		label, formatTime(add.median()), formatTime(runOn.median()), formatRatio(runOn.median(), add.median()), formatRuns(add, runOn),
	}, nil
}

// checkRunOn requires that every workload tolerates the pool, and that all but DaemonSets also select it.
func checkRunOn(input, output []byte) error {
	before, inputErr := readObjects(input)
	after, err := readObjects(output)
	if err := errors.Join(inputErr, err); err != nil {
		return err
	}
	for name, object := range before {
		if after[name] == nil {
			return fmt.Errorf("lost %s", name)
		}
		want, wantErr := podSpecOf(object)
		got, err := podSpecOf(after[name])
		if err := errors.Join(wantErr, err); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if object.GetKind() != "DaemonSet" {
			want.NodeSelector = labels.Merge(want.NodeSelector, labels.Set{"role": "system"})
		}
		if !maps.Equal(got.NodeSelector, want.NodeSelector) {
			return fmt.Errorf("gave %s the node selector %v, not %v", name, got.NodeSelector, want.NodeSelector)
		}
		if !slices.ContainsFunc(got.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &systemTaint, false) }) {
			return fmt.Errorf("did not let %s tolerate the pool's taint", name)
		}
	}
	return nil
}

func podSpecOf(object *unstructured.Unstructured) (corev1.PodSpec, error) {
	var workload struct {
		Spec struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &workload)
	return workload.Spec.Template.Spec, err
}
