package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// The edit sets the list of each workload of some kinds. Setting is the one edit
// that every tool can make whether or not the list is there.
const (
	kinds = "Deployment|StatefulSet|DaemonSet|Job"
	// marker is in no input, so each one in an output is an edit.
	marker = "bench-pool"
	list   = `[{"key": "dedicated", "operator": "Equal", "value": "` + marker + `", "effect": "NoSchedule"}]`

	inputFile = "input.yaml"
	rulesFile = "rules.yaml"
)

const rules = `apiVersion: tolerate.fn/v1
kind: TolerationRules
metadata:
  name: bench
spec:
  rules:
    - match:
        kind: ` + kinds + `
      replace: ` + list + `
`

const yqExpression = `(select((.kind // "") | test("^(` + kinds + `)$")) | .spec.template.spec.tolerations) = ` + list

const kustomization = `resources: [` + inputFile + `]
patches:
  - target:
      kind: ` + kinds + `
    patch: |
      - {op: add, path: /spec/template/spec/tolerations, value: ` + list + `}
`

// objects holds a stream's objects by kind, namespace and name, since kustomize sorts them.
type objects map[string]*unstructured.Unstructured

func readObjects(stream []byte) (objects, error) {
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(stream)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		if object.Object != nil {
			all[object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName()] = &object
		}
	}
}

// expectation is what the edit makes of an input.
type expectation struct {
	objects objects
	edited  map[string]bool
}

func expect(input []byte) (expectation, error) {
	all, err := readObjects(input)
	if err != nil {
		return expectation{}, err
	}
	var tolerations []any
	if err := json.Unmarshal([]byte(list), &tolerations); err != nil {
		return expectation{}, err
	}
	want, picked := expectation{all, map[string]bool{}}, regexp.MustCompile("^("+kinds+")$")
	for name, object := range all {
		if picked.MatchString(object.GetKind()) {
			want.edited[name] = true
			err = errors.Join(err, unstructured.SetNestedSlice(object.Object, tolerations, "spec", "template", "spec", "tolerations"))
		}
	}
	if len(want.edited) == 0 {
		return want, errors.New("the input has no workload to edit")
	}
	return want, err
}

// check requires every object, and the edit. Only an exact tool must also keep
// all other data, since the others' YAML writers alter some strings.
func (want expectation) check(output []byte, exact bool) error {
	got, err := readObjects(output)
	if err != nil {
		return err
	}
	if len(got) != len(want.objects) {
		return fmt.Errorf("printed %d objects, not %d", len(got), len(want.objects))
	}
	for name, object := range want.objects {
		switch {
		case got[name] == nil:
			return fmt.Errorf("lost %s", name)
		case want.edited[name] && !reflect.DeepEqual(tolerationsOf(got[name]), tolerationsOf(object)):
			return fmt.Errorf("did not make the edit in %s", name)
		case exact && !reflect.DeepEqual(got[name], object):
			return fmt.Errorf("changed more than the tolerations in %s", name)
		}
	}
	return checkEdits(output, len(want.edited))
}

func tolerationsOf(object *unstructured.Unstructured) any {
	tolerations, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "tolerations")
	return tolerations
}

// checkEdits is the cheap check, for outputs too large to parse in the time of a run.
func checkEdits(output []byte, workloads int) error {
	if got := bytes.Count(output, []byte(marker)); got != workloads {
		return fmt.Errorf("printed the new toleration %d times, not %d", got, workloads)
	}
	return nil
}
