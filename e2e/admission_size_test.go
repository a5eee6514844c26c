//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/policy"
)

// rulesOf writes a file of so many rules. They take the shapes in turn, with their number for each #.
func rulesOf(count int, shapes ...string) string {
	spec := []string{"pools: {system: {labels: {role: system}, taints: ['CriticalAddonsOnly=true:NoSchedule']}, spot: {labels: {capacity: spot}, taints: ['spot:NoExecute']}}", "rules:"}
	for i := range count {
		spec = append(spec, "- {"+strings.ReplaceAll(shapes[i%len(shapes)], "#", fmt.Sprint(i))+"}")
	}
	return rulesWith(spec...)
}

// mixedRules has every action. Each rule picks the pods called app-N, for its own N, and those called all.
var mixedRules = []string{
	"match: {name: 'app-#|all'}, add: ['team=t#:NoSchedule', 'upkeep-#:NoExecute'], runOn: system",
	"match: {name: 'app-#|all'}, remove: [{operator: Exists}], default: ['spare-#:NoSchedule'], prefer: spot",
	"match: {name: 'app-#|all'}, add: ['gpu-#'], nodeSelector: {disk: 'd#'}",
	"match: {name: 'app-#|all'}, nodeAffinity: 'zone notin (z#)', runOn: [system, spot]",
	"match: {name: 'app-#|all'}, replace: ['only-#:NoSchedule'], unpin: [own-0]",
}

// largePod is of the size that the limits are reckoned for.
func largePod() podHolder {
	pod := podHolderOf("Pod", "all")
	for i := range 20 {
		pod.spec.Tolerations = append(pod.spec.Tolerations, corev1.Toleration{
			Key: fmt.Sprint("example.com/own-", i), Value: "some-value", Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(60)),
		})
	}
	terms := make([]corev1.NodeSelectorTerm, 2)
	for i := range 8 {
		terms[i%2].MatchExpressions = append(terms[i%2].MatchExpressions, corev1.NodeSelectorRequirement{Key: fmt.Sprint("own-", i), Operator: "NotIn", Values: []string{"a", "b"}})
	}
	pod.spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}}
	return pod
}

func TestPolicyOfFiftyRules(t *testing.T) {
	c := useCluster(t)
	s, namespace, plain := c.sandbox(), c.newNamespace(), c.newNamespace()
	s.write("rules.yaml", rulesOf(50, mixedRules...))
	applyPolicies(c, s, exportPolicy(s, "-c", "rules.yaml", "-n", namespace))
	for _, pod := range []podHolder{podHolderOf("Pod", "app-45"), podHolderOf("Job", "app-48"), largePod()} {
		checkAsRewritten(c, s, namespace, plain, pod)
	}
}

// An estimate that is too low would let a policy through that the API server then gives up on, without a word.
func TestLargestPolicyStillActs(t *testing.T) {
	c := useCluster(t)
	s := c.sandbox()
	var exports, namespaces []string
	for i, shape := range []string{
		"add: ['example.com/a-#=some-value:NoExecute', 'example.com/b-#', 'example.com/c-#=#', 'example.com/d-#:NoSchedule']",
		"match: {tolerates: 'example.com/own-19=some-value'}, remove: ['example.com/x-#', 'example.com/y-#=v'], add: ['example.com/a-#:NoSchedule', 'example.com/b-#:NoSchedule']",
		"nodeAffinity: 'example.com/a-# in (x,y),example.com/b-#>3,example.com/c notin (v#)'",
		"nodeAffinity: 'example.com/a notin (w#,x#,y#,z#)'",
		"unpin: [own-#], nodeSelector: {example.com/a-#: x, example.com/b: 'v#'}, runOn: [system, spot], prefer: [system, spot]",
	} {
		options := policy.Options{Namespaces: []string{c.newNamespace()}, NamePrefix: fmt.Sprint("largest-", i), APIVersion: "v1beta1"}
		export := func(count int) (policy.Export, error) {
			config, err := functionconfig.Parse(functionconfig.File("rules.yaml", []byte(rulesOf(count, shape))))
			must(t, err)
			return policy.New(config, options)
		}
		most := sort.Search(512, func(count int) bool {
			_, err := export(count + 1)
			return err != nil
		})
		largest, err := export(most)
		must(t, err)
		_, err = export(most + 1)
		t.Logf("%d rules fit; %v", most, err)
		exports, namespaces = append(exports, strings.Replace(string(largest.YAML), "failurePolicy: Ignore", "failurePolicy: Fail", 1)), append(namespaces, options.Namespaces...)
	}
	applyPolicies(c, s, exports...)
	untouched := schedulingOf(t, admit(c, c.newNamespace(), largePod()))
	for i, namespace := range namespaces {
		if schedulingOf(t, admit(c, namespace, largePod())) == untouched {
			t.Errorf("policy %d left the pod as it was", i)
		}
	}
}

// BenchmarkPolicy gives the figures in docs/admission.md. A dry run goes through all of admission, and stores nothing.
func BenchmarkPolicy(b *testing.B) {
	plane, err := sharedControlPlane()
	must(b, err)
	s := newSandbox(b)
	s.setenv("KUBECONFIG", plane.kubeconfig)
	create := func(namespace string, pod podHolder) (spec corev1.PodSpec, took time.Duration) {
		body, err := json.Marshal(pod)
		must(b, err)
		start := time.Now()
		status, response, err := plane.send(http.MethodPost, pod.collectionPath(namespace)+"?dryRun=All", body)
		took = time.Since(start)
		if err != nil || status != http.StatusCreated {
			b.Fatalf("status %d, %v: %s", status, err, response)
		}
		return podSpecIn(b, response), took
	}
	const namespace = "benchmark"
	s.succeed("kubectl", "create", "namespace", namespace)
	waitUntil(b, "the namespace has its service account", func() bool { return plane.serves("/api/v1/namespaces/" + namespace + "/serviceaccounts/default") })
	s.write("rules.yaml", rulesOf(50, mixedRules...))
	export := exportPolicy(s, "-c", "rules.yaml", "-n", namespace)
	s.succeeded(s.pipe(export, "kubectl", "apply", "-f", "-"))
	defer func() { s.succeeded(s.pipe(export, "kubectl", "delete", "-f", "-")) }()
	waitUntil(b, "the policy acts", func() bool {
		spec, _ := create(namespace, podHolderOf("Pod", "all"))
		return spec.NodeSelector != nil
	})
	ofDeployment := podHolderOf("Pod", "all")
	ofDeployment.ownBy("apps/v1 ReplicaSet", true)
	for _, test := range []struct {
		name string
		pod  podHolder
	}{
		{"out of scope", ofDeployment}, {"no rule picks it", podHolderOf("Pod", "other")},
		{"one rule picks it", podHolderOf("Pod", "app-45")}, {"all 50 pick it", podHolderOf("Pod", "all")},
	} {
		b.Run(test.name, func(b *testing.B) {
			times := map[string][]time.Duration{}
			for b.Loop() {
				for _, in := range []string{"default", namespace} {
					_, took := create(in, test.pod)
					times[in] = append(times[in], took)
				}
			}
			for in, unit := range map[string]string{"default": "ms-without", namespace: "ms-with"} {
				b.ReportMetric(slices.Sorted(slices.Values(times[in]))[len(times[in])/2].Seconds()*1000, unit)
			}
		})
	}
}
