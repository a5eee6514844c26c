package kptfn_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kptdev/krm-functions-sdk/go/fn"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/pkg/kptfn"
)

func TestIncludeReadsOnlyThroughTheReader(t *testing.T) {
	const rules = "{apiVersion: tolerate.fn/v1, kind: TolerationRules, spec: "
	files := fstest.MapFS{
		"org/org.yaml":  {Data: []byte(rules + "{include: sets.yaml, rules: {add: {set: extra}}}}")},
		"org/sets.yaml": {Data: []byte(rules + "{sets: {extra: [org]}}}")},
	}
	process := func(reader functionconfig.Reader) (item string, err error) {
		list, err := fn.ParseResourceList([]byte(items + "functionConfig: " + rules + "{include: org/org.yaml, sets: {extra: [{set: extra}, eu]}}}"))
		if err != nil {
			t.Fatal(err)
		}
		_, err = kptfn.Processor{Reader: reader}.Process(list)
		return list.Items[0].String(), err
	}
	item, err := process(functionconfig.Reader{Read: files.ReadFile})
	if err != nil || !strings.Contains(item, "- key: org\n    operator: Exists\n  - key: eu\n") {
		t.Errorf("want the organisation's entry and then the cluster's, got %v and\n%s", err, item)
	}
	item, err = process(functionconfig.Reader{})
	if err == nil || !strings.Contains(err.Error(), "must give a functionconfig.Reader") || strings.Contains(item, "tolerations") {
		t.Errorf("without a reader, got %v and\n%s", err, item)
	}
}
