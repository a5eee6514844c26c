//go:build e2e

package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

const (
	appsNode    = "apps-1"
	systemNode  = "system-1"
	windowsNode = "windows-1"
)

// nodesByApp holds the sorted nodes of each workload's pods, with one item for each pod.
type nodesByApp map[string][]string

// An addonRelease is testdata/addon, installed on three pools. The system node is small, so the
// scheduler puts no pod there that may go elsewhere.
type addonRelease struct {
	c         *cluster
	namespace string
}

// installAddon plays the kubelets' part for the hooks. Without args there is no post-renderer.
func installAddon(t *testing.T, helmVersion string, args ...string) addonRelease {
	t.Helper()
	c := useCluster(t)
	c.addNode(testNode{name: appsNode, labels: map[string]string{"role": "apps", corev1.LabelOSStable: "linux"}})
	c.addNode(testNode{name: windowsNode, labels: map[string]string{"role": "windows", corev1.LabelOSStable: "windows"}})
	c.addNode(testNode{
		name: systemNode, cores: 1, labels: map[string]string{"role": "system", corev1.LabelOSStable: "linux"},
		taints: []corev1.Taint{{Key: "CriticalAddonsOnly", Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	})
	s, r := withPostRenderer(c.sandbox(), helmVersion), addonRelease{c, c.newNamespace()}
	install := []string{"install", "addon", repoPath(addonChart), "--namespace", r.namespace}
	if args != nil {
		install = postRendered(install, args...)
	}
	helm := s.start("", "helm", install...)
	waitUntil(t, "Helm ends", func() bool {
		for _, pod := range listObjects[corev1.Pod](c, r.namespace) {
			if slices.Contains(addonHooks, pod.Labels["app"]) && pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending {
				c.completePod(&pod)
			}
		}
		return helm.finished()
	})
	s.succeeded(helm.wait())
	return r
}

func (r addonRelease) boundPods() nodesByApp {
	r.c.t.Helper()
	bound := nodesByApp{}
	for _, pod := range listObjects[corev1.Pod](r.c, r.namespace) {
		if app := pod.Labels["app"]; pod.Spec.NodeName != "" {
			bound[app] = slices.Sorted(slices.Values(append(bound[app], pod.Spec.NodeName)))
		}
	}
	return bound
}

// checkBound waits until these workloads have as many bound pods as they should, and compares their nodes.
func (r addonRelease) checkBound(want nodesByApp) {
	r.c.t.Helper()
	var got nodesByApp
	poll(func() bool {
		got = r.boundPods()
		maps.DeleteFunc(got, func(app string, _ []string) bool { return want[app] == nil })
		return maps.EqualFunc(want, got, func(wanted, bound []string) bool { return len(bound) >= len(wanted) })
	})
	if diff := cmp.Diff(want, got); diff != "" {
		r.c.t.Errorf("the pods' nodes (-want +got):\n%s", diff)
	}
}

func TestRunOnBindsAReleaseToItsPool(t *testing.T) {
	forEachHelm(t, helmVersions, func(t *testing.T, version string) {
		r := installAddon(t, version, "--config="+repoPath("examples", "system-pool", "rules.yaml"))
		r.checkBound(nodesByApp{
			"controller": {systemNode, systemNode},
			"webhook":    {systemNode, systemNode},
			"metrics":    {systemNode, systemNode},
			"agent":      {appsNode, systemNode},
			"logs":       {appsNode, systemNode, windowsNode},
		})
		// Helm 3 withholds hooks, so those lack even the toleration.
		reached, bound := version != "helm3", r.boundPods()
		for _, hook := range addonHooks {
			if len(bound[hook]) != 1 || (bound[hook][0] == systemNode) != reached {
				t.Errorf("the hook %s ran on %v; want one pod, on the system pool: %t", hook, bound[hook], reached)
			}
		}
	})
}

// These two show that the chart and the scheduler would not give the result above by themselves.

func TestWithoutRulesNoPodIsOnThePool(t *testing.T) {
	installAddon(t, "helm42").checkBound(nodesByApp{
		"controller": {appsNode, appsNode},
		"agent":      {appsNode},
		"logs":       {appsNode, windowsNode},
	})
}

func TestATolerationAloneDoesNotMoveHooks(t *testing.T) {
	r := installAddon(t, "helm42", "--add=CriticalAddonsOnly=true:NoSchedule")
	r.checkBound(nodesByApp{"agent": {appsNode, systemNode}})
	bound := r.boundPods()
	for _, hook := range addonHooks {
		if len(bound[hook]) != 1 || bound[hook][0] == systemNode {
			t.Errorf("the hook %s ran on %v; want one pod, off the system pool", hook, bound[hook])
		}
	}
}
