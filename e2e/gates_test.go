//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

const (
	infraNode = "---\n{apiVersion: v1, kind: Node, metadata: {name: infra, labels: {role: infra}}, spec: {taints: [{key: infra, value: 'true', effect: NoSchedule}]}}\n"
	burstPool = "---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: burst}, spec: {template: {spec: {requirements: []}}}}\n"
)

// A gatedHost runs tolerate on the shop, with a rules file of these lines and with these flags.
// It starts in the sandbox's directory, where the files of nodes are.
type gatedHost func(spec, flags []string) outcome

func checkGates(s *sandbox, host gatedHost) {
	s.t.Helper()
	s.write("tainted.yaml", infraNode)
	s.write("mixed.yaml", infraNode+burstPool)
	const (
		onTainted   = "check: {nodes: tainted.yaml}"
		onlyOnInfra = "expect: [{match: {name: web}, onlyOn: role=infra}]"
		pinWeb      = `rules: [{match: {name: web}, add: ["` + infraTaint + `"], nodeSelector: {role: infra}}]`
	)
	waiving := func(picker string) string {
		return "check: {nodes: tainted.yaml, waive: [{id: unschedulable, " + picker + ", reason: its pool comes later}]}"
	}
	for _, test := range []struct{ spec, flags, failure []string }{
		{spec: []string{onTainted}, failure: []string{"unschedulable", "web", "cache"}},
		{spec: []string{onTainted, addInfra}},
		{spec: []string{"check: {nodes: mixed.yaml}"}},
		{spec: []string{"check: {nodes: absent.yaml}"}, failure: []string{"absent.yaml", "cannot read"}},
		{spec: []string{onTainted}, flags: []string{"--nodes=mixed.yaml"}},
		{spec: []string{"check: {}"}, flags: []string{"--nodes=tainted.yaml"}, failure: []string{"unschedulable", "web"}},
		{spec: []string{"check: {" + onlyOnInfra + "}"}, failure: []string{"`expect` needs nodes"}},
		{spec: []string{"check: {nodes: mixed.yaml, " + onlyOnInfra + "}"}, failure: []string{"unexpected-placement", "NodePool/burst"}},
		{spec: []string{"check: {" + onlyOnInfra + "}", pinWeb}, flags: []string{"--nodes=mixed.yaml"}},
		{spec: []string{waiving("exclude: {name: cache}")}, failure: []string{"unschedulable", "cache"}},
		{spec: []string{waiving("match: {name: web|cache|migrate|smoke}")}},
	} {
		if o := host(test.spec, test.flags); test.failure != nil {
			s.refused(o, test.failure...)
		} else {
			s.succeeded(o)
		}
	}
}

func TestGatesUnderHelm(t *testing.T) {
	forEachHelm(t, helmVersions, func(t *testing.T, version string) {
		s := withPostRenderer(withShop(newSandbox(t)), version)
		checkGates(s, func(spec, flags []string) outcome { return renderShop(s, strings.Join(spec, "\n  "), flags...) })
	})
}

func TestGatesUnderKustomize(t *testing.T) {
	s := withShop(newSandbox(t))
	checkGates(s, func(spec, flags []string) outcome {
		s.write("rules.yaml", strings.Replace(execFunction.rules(spec...), "path: tolerate", "path: tolerate, args: ["+strings.Join(flags, ", ")+"]", 1))
		return execFunction.build(s, shopResources+useRules)
	})
}

func TestGatesUnderKpt(t *testing.T) {
	p := newKptPackage(t, "")
	checkGates(p.sandbox, func(spec, flags []string) outcome {
		p.write("rules.yaml", rulesWith(spec...))
		return p.eval("--fn-config", "rules.yaml", "--output", "stdout", "--truncate-output=false", "--exec", strings.Join(append([]string{"tolerate"}, flags...), " "))
	})
}

func TestNodesUnderKptRenderAndTheKustomizePlugin(t *testing.T) {
	const gate = "check: {nodes: tainted.yaml}"
	p := newKptPackage(t, asValidator, gate)
	p.write("tainted.yaml", infraNode)
	p.refused(p.render(), "unschedulable")
	p.checkResultForEachWorkload("error", "infra")

	s := withShop(newSandbox(t))
	s.write("tainted.yaml", infraNode)
	s.succeed("tolerate", "setup", "kustomize")
	checkNoManifest(s, kubectlPlugin.transform(s, shopResources, gate), "unschedulable", "web")
	s.succeeded(kubectlPlugin.transform(s, shopResources, gate, addInfra))
}
