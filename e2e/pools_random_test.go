//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// drawnPools use the labels that placementDice's pods ask for, and values that YAML would retype.
const drawnPools = `pools: {one: {labels: {zone: 1}, taints: ["dedicated=010:NoSchedule"]}, two: {labels: {zone: 2}}, ` +
	`large: {labels: {size: x, fast: on}, taints: [{key: example.com/gpu, effect: NoExecute}]}, bare: {labels: {example.com/role: ""}}}`

// placingActions holds, for each action, the values to draw from. MODEL stands for the name of another pod.
var placingActions = []struct {
	name   string
	values []string
}{
	{"runOn", []string{"one", "large", "bare", "[one, two]", "[two, large]", "[one, large, bare]"}},
	{"prefer", []string{"one", "large", "[two, bare]"}},
	{"runLike", []string{"{name: MODEL}"}},
	{"nodeSelector", []string{"{zone: 1}", "{size: 2, ssd: true}", `{example.com/role: ""}`, "{tier: 1e3, 010: no}"}},
	{"nodeAffinity", []string{`"zone in (1,2)"`, `"size!=x,zone"`, `"!spot"`, `"size>1,rank<010"`, `"ssd=true,tier notin (null)"`, `"example.com/role="`}},
	{"unpin", []string{"zone", "size", "[zone, size]"}},
}

// podToPlace returns a pod as YAML. Beyond what pod draws, it may have preferences, pod anti-affinity and empty fields.
func (d placementDice) podToPlace(t testing.TB, name string) string {
	t.Helper()
	const nodes = 3
	pod := d.pod("", name, nodes)
	affinity := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}
	if pod.Spec.Affinity != nil {
		affinity = pod.Spec.Affinity
	}
	for range drawOne(d, 0, 0, 1, 2) {
		preferred := &affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		*preferred = append(*preferred, corev1.PreferredSchedulingTerm{Weight: drawOne[int32](d, 1, 100), Preference: d.term(nodes)})
		pod.Spec.Affinity = affinity
	}
	if d.oneIn(4) {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname}},
		}
		pod.Spec.Affinity = affinity
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	must(t, err)
	spec := object["spec"].(map[string]any)
	for _, field := range []string{"nodeSelector", "affinity"} {
		if spec[field] == nil && d.oneIn(3) {
			spec[field] = drawOne(d, nil, map[string]any{})
		}
	}
	text, err := yaml.Marshal(object)
	must(t, err)
	return "---\n" + string(text)
}

// A placingCase is a pod with a rule that changes it, and the model that the rule may copy.
type placingCase struct {
	input, rule, output string
	actions             []string
}

// drawPlacingCases leaves out the rules that change nothing, and those that are refused because no node could meet the result.
func drawPlacingCases(s *sandbox, seed uint64, count int) []placingCase {
	s.t.Helper()
	d := newPlacementDice(seed)
	var cases []placingCase
	for i := range count {
		name, model := fmt.Sprint("pod-", i), fmt.Sprint("model-", i)
		drawn, fields := placingCase{input: d.podToPlace(s.t, name) + d.podToPlace(s.t, model)}, []string{"match: {name: " + name + "}"}
		// Each action gets its turn, often alone.
		for j, action := range placingActions {
			if j == i%len(placingActions) || d.oneIn(6) {
				fields = append(fields, action.name+": "+strings.ReplaceAll(drawOne(d, action.values...), "MODEL", model))
				drawn.actions = append(drawn.actions, action.name)
			}
		}
		drawn.rule = "{" + strings.Join(fields, ", ") + "}"
		s.write("rules.yaml", rulesWith(drawnPools, "rules: ["+drawn.rule+"]"))
		run := s.pipe(drawn.input, "tolerate", "-c", "rules.yaml")
		switch drawn.output = run.stdout; {
		case run.status != 0:
			checkNoManifest(s, run, "no node could meet")
		case drawn.output != drawn.input:
			cases = append(cases, drawn)
		}
	}
	for _, action := range placingActions {
		if !slices.ContainsFunc(cases, func(c placingCase) bool { return slices.Equal(c.actions, []string{action.name}) }) {
			s.t.Errorf("%s changed no pod by itself; the draw proves too little", action.name)
		}
	}
	s.t.Logf("%d of %d rules changed their pod", len(cases), count)
	return cases
}

func TestAPIServerAcceptsWhatPlacingWrites(t *testing.T) {
	c := useCluster(t)
	namespace := c.newNamespace()
	for _, drawn := range drawPlacingCases(c.sandbox(), 1, 480) {
		if refusal := refusalOf(c, namespace, decodeStream(t, drawn.output)[0]); refusal != "" {
			t.Errorf("%s\nrule: %s\ninput:\n%s\noutput:\n%s", refusal, drawn.rule, drawn.input, drawn.output)
		}
	}
}

func TestPlacingPatchesOnDrawnPods(t *testing.T) {
	s := newSandbox(t)
	var manifests, rules []string
	for _, drawn := range drawPlacingCases(s, 2, 90) {
		manifests, rules = append(manifests, drawn.input), append(rules, drawn.rule)
	}
	s.write("rules.yaml", rulesWith(drawnPools, "rules: ["+strings.Join(rules, ", ")+"]"))
	checkPatches(s, strings.Join(manifests, ""), "-c", "rules.yaml")
}
