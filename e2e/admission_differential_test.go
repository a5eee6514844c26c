//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

var (
	policySeed  = flag.Uint64("policy.seed", 1, "seed of the random rules and objects for admission policies")
	policyFiles = flag.Int("policy.files", 40, "how many random rules files become policies")
)

const objectsPerPolicy = 15

// A policyTrial is one rules file, whose policy acts in one namespace.
type policyTrial struct {
	c *cluster
	// No policy acts in plain.
	namespace, plain string
	rules            []byte
	config           *functionconfig.Config
	// seen counts the kinds of pair, so that the test can tell that it has met each.
	seen map[string]int
}

func TestPolicyHasTheEffectOfTheRewrite(t *testing.T) {
	c := useCluster(t)
	s, plain, seen := c.sandbox(), c.newNamespace(), map[string]int{}
	dice := policyDice{rand.New(rand.NewPCG(*policySeed, 0))}
	var trials []policyTrial
	var exports []string
	for range *policyFiles {
		trial := policyTrial{c: c, namespace: c.newNamespace(), plain: plain, seen: seen}
		var err error
		trial.rules, err = json.Marshal(dice.rulesFile(trial.namespace))
		must(t, err)
		trial.config, err = functionconfig.Parse(functionconfig.File("rules.json", trial.rules))
		must(t, err)
		s.write("rules.json", string(trial.rules))
		export := exportPolicy(s, "-c", "rules.json", "-n", trial.namespace, "--name-prefix", trial.namespace)
		// An error in an expression must show, and not pass for an object that no rule picks.
		trials, exports = append(trials, trial), append(exports, strings.Replace(export, "failurePolicy: Ignore", "failurePolicy: Fail", 1))
	}
	applyPolicies(c, s, exports...)
	for _, trial := range trials {
		for range objectsPerPolicy {
			trial.compare(dice.object())
		}
	}
	t.Log(seen)
	for pairs, least := range map[string]int{
		"in scope": 300, "out of scope": 50, "not picked": 10, "tolerations change": 100, "nodes change": 100, "placed": 3, "contradiction": 10, "rewritten before": 200,
	} {
		if seen[pairs] < least {
			t.Errorf("only %d pairs are %q, want at least %d", seen[pairs], pairs, least)
		}
	}
}

func (p policyTrial) compare(o podHolder, inScope bool) {
	t := p.c.t
	t.Helper()
	fail := func(problem string, o podHolder, got, want corev1.PodSpec) {
		t.Helper()
		t.Fatalf("%s\nrules:  %s\nobject: %s\ngot:    %s\nwant:   %s", problem, p.rules, o.json(t), schedulingOf(t, got), schedulingOf(t, want))
	}
	got, untouched := admit(p.c, p.namespace, o), admit(p.c, p.plain, o)
	rewritten, plan, err := p.rewrite(o, p.config.Rules)
	if idle := err == nil && len(plan.IdleRules) == len(p.config.Rules); !inScope || idle {
		p.seen[map[bool]string{false: "out of scope", true: "not picked"}[inScope]]++
		if schedulingOf(t, got) != schedulingOf(t, untouched) {
			fail("the object was touched", o, got, untouched)
		}
		return
	}
	p.seen["in scope"]++
	effect, before := effectOf(t, got), effectOf(t, untouched)
	var want corev1.PodSpec
	if !slices.ContainsFunc(p.acceptable(o), func(outcome podHolder) bool {
		want = admit(p.c, p.plain, outcome)
		return reflect.DeepEqual(effect, effectOf(t, want))
	}) {
		fail("the effects differ", o, got, want)
	}
	if !maps.Equal(effect.Tolerated, before.Tolerated) {
		p.seen["tolerations change"]++
	}
	if !maps.Equal(effect.Scores, before.Scores) {
		p.seen["nodes change"]++
	}
	if err != nil {
		p.seen["contradiction"]++
		return
	}
	// The rewrite warns of rules that do not settle.
	if again, _, err := p.rewrite(rewritten, p.config.Rules); err == nil && again.json(t) == rewritten.json(t) {
		p.seen["rewritten before"]++
		if got, want := admit(p.c, p.namespace, rewritten), admit(p.c, p.plain, rewritten); !reflect.DeepEqual(effectOf(t, got), effectOf(t, want)) {
			fail("a rewritten object has lost its effect", rewritten, got, want)
		}
	}
}

// rewrite fails the test on any error but a contradiction.
func (p policyTrial) rewrite(o podHolder, rules []functionconfig.Rule) (podHolder, *transform.Plan, error) {
	t := p.c.t
	t.Helper()
	transformer, err := transform.New(&functionconfig.Config{Rules: rules}, transform.Options{Namespace: p.namespace})
	must(t, err)
	nodes, plan, err := transformer.Transform([]*yaml.RNode{yaml.MustParse(o.json(t))})
	if _, contradicts := errors.AsType[*nodeselect.Contradiction](err); contradicts {
		return o, nil, err
	}
	must(t, err)
	text, err := nodes[0].MarshalJSON()
	must(t, err)
	o.spec = podSpecIn(t, text)
	return o, plan, nil
}

// acceptable returns what the rewrite makes of the object, but for the policy's two exceptions: an action that would
// contradict the pod chooses no nodes, and nor does `runOn` for a placed pod. Where a rule may have undone the placing, either will do.
func (p policyTrial) acceptable(o podHolder) []podHolder {
	rules := p.withoutContradictions(o)
	unmoved, _, err := p.rewrite(o, withRunOnAnywhere(rules))
	must(p.c.t, err)
	delete(unmoved.spec.NodeSelector, anywhere)
	moved, _, err := p.rewrite(o, rules)
	placed := slices.ContainsFunc(p.config.Pools, func(pool functionconfig.Pool) bool {
		return labels.SelectorFromSet(pool.Labels).Matches(labels.Set(o.spec.NodeSelector))
	})
	switch {
	case err != nil:
		return []podHolder{unmoved}
	case !placed:
		return []podHolder{moved}
	case slices.ContainsFunc(rules, func(r functionconfig.Rule) bool { return r.Unpin != nil || r.NodeSelector != nil }):
		return []podHolder{unmoved, moved}
	}
	p.seen["placed"]++
	return []podHolder{unmoved}
}

func (p policyTrial) withoutContradictions(o podHolder) []functionconfig.Rule {
	var rules []functionconfig.Rule
	for _, r := range p.config.Rules {
		fails := func(r functionconfig.Rule) bool {
			_, _, err := p.rewrite(o, withRunOnAnywhere(append(slices.Clone(rules), r)))
			return err != nil
		}
		selectorOnly := r
		selectorOnly.NodeAffinity = ""
		if fails(selectorOnly) {
			r.NodeSelector = nil
		}
		if fails(r) {
			r.NodeAffinity = ""
		}
		rules = append(rules, r)
	}
	return rules
}

// anywhere is a label that nothing else mentions, so that it can be taken out again.
const anywhere = "anywhere"

// withRunOnAnywhere keeps the taints of each `runOn`, but not its labels.
func withRunOnAnywhere(rules []functionconfig.Rule) []functionconfig.Rule {
	rules = slices.Clone(rules)
	for i, r := range rules {
		if r.RunOn == nil {
			continue
		}
		pool := functionconfig.Pool{Labels: map[string]string{anywhere: "yes"}}
		for _, real := range r.RunOn {
			pool.Taints = append(pool.Taints, real.Taints...)
		}
		rules[i].RunOn = []functionconfig.Pool{pool}
	}
	return rules
}
