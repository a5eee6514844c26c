package kptfn_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/tolerate-fn/tolerate/pkg/kptfn"
)

const items = `
apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      internal.config.kubernetes.io/path: web.yaml
  spec:
    restartPolicy: Never # kept
`

func ExampleProcessor() {
	// A function's main would be fn.AsMain(kptfn.Processor{}).
	list, err := fn.ParseResourceList([]byte(items + `
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  data:
    add: gpu:NoSchedule
`))
	if err != nil {
		log.Fatal(err)
	}
	if ok, err := (kptfn.Processor{}).Process(list); !ok {
		log.Fatal(err, list.Results)
	}
	fmt.Print(list.Items[0])
	fmt.Println(list.Results[0].File.Path, list.Results[0].Message)
	// Output:
	// apiVersion: v1
	// kind: Pod
	// metadata:
	//   name: web
	//   annotations:
	//     internal.config.kubernetes.io/path: web.yaml
	// spec:
	//   restartPolicy: Never # kept
	//   tolerations:
	//   - key: gpu
	//     operator: Exists
	//     effect: NoSchedule
	// web.yaml tolerations changed from [] to [gpu:NoSchedule] (the ConfigMap)
}

func TestAFailureChangesNoItem(t *testing.T) {
	const rules = "functionConfig: {apiVersion: tolerate.fn/v1, kind: TolerationRules, spec: "
	for _, test := range []struct {
		config, want string
		isError      bool
	}{
		{"", "no rule and no check", true},
		{rules + "{rules: {ad: a}}}", `did you mean "add"`, true},
		{rules + "{rules: [{add: a}, {add: b, match: {kind: Job}, ifNoMatch: fail}]}}", "matched no workload", false},
		{rules + "{rules: {add: a}, check: {taints: 'b:NoSchedule'}}}", "unschedulable", false},
	} {
		list, err := fn.ParseResourceList([]byte(items + test.config))
		if err != nil {
			t.Fatal(err)
		}
		before := list.Items[0].String()
		ok, err := kptfn.Processor{}.Process(list)
		if ok || (err != nil) != test.isError || list.Items[0].String() != before {
			t.Errorf("%s: got %v, %v and\n%s", test.config, ok, err, list.Items[0])
		}
		if len(list.Results) != 1 || list.Results[0].Severity != fn.Error || !strings.Contains(list.Results[0].Message, test.want) {
			t.Errorf("%s: got results %v, want one error with %q", test.config, list.Results, test.want)
		}
	}
}
