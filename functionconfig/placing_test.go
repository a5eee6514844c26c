package functionconfig_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

func TestSchemaAndDecoderAgreeOnPlacing(t *testing.T) {
	validate := schemaCheck(t)
	rule := func(text string) string {
		return "{pools: {p: {labels: {a: b}}, 7: {labels: {a: c}}}, rules: {" + text + "}}"
	}
	taints := func(text string) string { return "{pools: {p: {labels: {a: b}, taints: " + text + "}}}" }
	for want, specs := range map[bool][]string{
		true: {
			"{pools: {}}", "{pools: {p: {labels: {a: 1, b: '', c: false}}}}",
			taints("[]"), taints("'k:NoExecute'"), taints("{key: k, value: true, effect: prefernoschedule}"), taints("[{key: k, value: '', effect: NoSchedule}]"),
			rule("runOn: p"), rule("runOn: [p, 7]"), rule("runOn: 7"), rule("prefer: 'p, 7'"),
			rule("runLike: {name: a}"), rule("runLike: [{name: a}, {hook: any}]"),
			rule("nodeSelector: {a: true, b: ''}"), rule("nodeAffinity: '!a'"), rule("unpin: a"), rule("unpin: [a, b/c]"),
		},
		false: {
			"{pools: null}", "{pools: [p]}", "{pools: {p: null}}", "{pools: {p: {}}}", "{pools: {p: {labels: a=b}}}", "{pools: {p: {labels: {a: [b]}}}}",
			taints("null"), taints("k"), taints("[k=v]"), taints("{effect: NoSchedule}"), taints("{key: k, effect: ''}"), taints("{key: k, effect: NoExecute, tolerationSeconds: 1}"),
			rule("runOn: null"), rule("runOn: []"), rule("runOn: ''"), rule("runOn: {labels: {a: b}}"), rule("prefer: []"), rule("prefer: [[p]]"),
			rule("runLike: a"), rule("runLike: []"), rule("runLike: {nam: a}"),
			rule("nodeSelector: {}"), rule("nodeSelector: null"), rule("nodeSelector: {a: null}"), rule("nodeSelector: [a]"),
			rule("nodeAffinity: ''"), rule("nodeAffinity: [a]"), rule("nodeAffinity: {a: b}"), rule("unpin: null"), rule("unpin: {a: b}"), rule("unpin: ['']"),
		},
	} {
		for _, spec := range specs {
			_, refused := functionconfig.Parse(file(spec))
			if invalid := validate(header + "spec: " + spec); (refused == nil) != want || (invalid == nil) != want {
				t.Errorf("%s: the decoder says %v, and the schema %v", spec, refused, invalid)
			}
		}
	}
}

func TestPlacingFlagsMakeTheSameRule(t *testing.T) {
	pools := file("{pools: {p: {labels: {a: b}}, q: {labels: {a: c}, taints: 'k=v:noschedule'}}}")
	same(t, "flags", parse(t, pools, functionconfig.Flags(map[string][]string{"run-on": {"p", "q"}, "node-selector": {"a=true, b=", "c=010"}, "unpin": {"d,e", "f"}})),
		parse(t, pools, file("{rules: {runOn: [p, q], nodeSelector: {a: true, b: '', c: 010}, unpin: [d, e, f]}}")))
}

func TestAConfigBuiltByHandIsCheckedToo(t *testing.T) {
	labels := map[string]string{"a": "b"}
	for want, rule := range map[string]functionconfig.Rule{
		"has no labels":           {RunOn: []functionconfig.Pool{{Name: "p"}}},
		"is not a label key":      {Prefer: []functionconfig.Pool{{Name: "p", Labels: map[string]string{"a b": "c"}}}},
		"needs a key and an":      {RunOn: []functionconfig.Pool{{Name: "p", Labels: labels, Taints: []corev1.Taint{{Key: "k"}}}}},
		"is not a label value":    {NodeSelector: map[string]string{"a": "b c"}},
		"is not a label selector": {NodeAffinity: "a in b"},
	} {
		if _, err := transform.New(&functionconfig.Config{Rules: []functionconfig.Rule{rule}}, transform.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
