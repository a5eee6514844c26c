//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	overlayWorkload = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {%s}}}}\n"
	overlayPools    = "pools: {system: {labels: {role: system}, taints: ['system:NoSchedule']}, spot: {labels: {spot: 'true'}}}\n  rules: [%s]"
	requiredTerm    = "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}"
	preferredTerm   = "preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: %s, operator: Exists}]}}]"
	imagePatch      = "containers: [{name: a, image: newer}]"
)

// withOverlay writes a base with every scheduling field, and a patch for it in prod/patches/web.yaml.
func withOverlay(s *sandbox, patch string) *sandbox {
	s.write("base/kustomization.yaml", "resources: [web.yaml]\n")
	s.write("base/web.yaml", fmt.Sprintf(overlayWorkload, "containers: [{name: a, image: b}], tolerations: [{key: gpu, operator: Exists}], nodeSelector: {disk: ssd}, "+
		"affinity: {nodeAffinity: {"+fmt.Sprintf(requiredTerm, "zone", "a")+", "+fmt.Sprintf(preferredTerm, "fast")+"}}"))
	s.write("prod/patches/web.yaml", fmt.Sprintf(overlayWorkload, patch))
	return s
}

// checkOverlay requires that rewriting the sources builds what rewriting the build gives.
func checkOverlay(s *sandbox, rule string) {
	s.t.Helper()
	s.write("rules.txt", rulesWith(fmt.Sprintf(overlayPools, rule)))
	podSpec := func(manifests string) map[string]any {
		spec, _, err := unstructured.NestedMap(decodeStream(s.t, manifests)[0].Object, "spec", "template", "spec")
		must(s.t, err)
		return spec
	}
	built := s.succeed("kustomize", "build", "prod").stdout
	want := podSpec(s.succeeded(s.pipe(built, "tolerate", "-c", "rules.txt")).stdout)
	if !strings.Contains(built, "newer") || cmp.Equal(want, podSpec(built)) {
		s.t.Fatalf("the patch or the rule does nothing:\n%s", built)
	}
	s.succeed("tolerate", "-c", "rules.txt", "-i", ".")
	if diff := cmp.Diff(want, podSpec(s.succeed("kustomize", "build", "prod").stdout)); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", rule, diff)
	}
	s.succeed("tolerate", "-c", "rules.txt", "--diff", ".")
}

func TestOverlayKeepsItsBaseInEverySpelling(t *testing.T) {
	const (
		base        = "resources: [../base]\n"
		transformer = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: patches/web.yaml}\n"
	)
	for name, files := range map[string]map[string]string{
		"patches":               {"kustomization.yaml": base + "patches: [{path: ./patches/web.yaml}]"},
		"with a target":         {"kustomization.yml": base + "patches: [{path: patches/../patches/web.yaml, target: {kind: Deployment}}]"},
		"patchesStrategicMerge": {"Kustomization": "bases: [../base]\npatchesStrategicMerge: [patches/web.yaml]"},
		"JSON in another case":  {"kustomization.yaml": `{"Resources": ["../base"], "Patches": [{"Path": "patches/web.yaml"}]}`},
		"a component": {
			"kustomization.yaml":         base + "components: [patches]",
			"patches/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: web.yaml}]",
		},
		"a transformer":                 {"kustomization.yaml": base + "transformers: [config.yaml]", "config.yaml": transformer},
		"an inline transformer":         {"kustomization.yaml": base + "transformers:\n- |\n  " + transformer},
		"a List of transformers":        {"kustomization.yaml": base + "transformers: [config.yaml]", "config.yaml": "apiVersion: v1\nkind: List\nitems:\n- " + transformer},
		"a transformer in another case": {"kustomization.yaml": base + "transformers: [config.yaml]", "config.yaml": strings.Replace(transformer, "path:", "Path:", 1)},
		"a folder of transformers": {
			"kustomization.yaml": base + "transformers: [configs]", "configs/kustomization.yaml": "resources: [config.yaml]",
			"configs/config.yaml": "{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, paths: [patches/web.yaml]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := withOverlay(newSandbox(t), imagePatch)
			for file, text := range files {
				s.write("prod/"+file, text)
			}
			checkOverlay(s, "{add: [spot]}")
		})
	}
}

func TestOverlayBuildsWhatTheRulesMean(t *testing.T) {
	patches := map[string]string{
		"no field":    "hostname: web",
		"a list":      "tolerations: [{key: own, operator: Exists}]",
		"no list":     "tolerations: []",
		"a null list": "tolerations: null",
		"a selector":  "nodeSelector: {own: label}",
		"required":    "affinity: {nodeAffinity: {" + fmt.Sprintf(requiredTerm, "zone", "b") + "}}",
		"preferred":   "affinity: {nodeAffinity: {" + fmt.Sprintf(preferredTerm, "own") + "}}",
		"all new":     "$patch: replace",
	}
	for _, name := range slices.Sorted(maps.Keys(patches)) {
		t.Run(name, func(t *testing.T) {
			s := withOverlay(newSandbox(t), imagePatch+", "+patches[name])
			s.write("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: patches/web.yaml}]")
			checkOverlay(s, "{add: [spot]}")
			checkOverlay(s, "{runOn: [system, spot], prefer: spot}")
			// Required terms take a label in themselves, which picks the same nodes in other words.
			if name != "required" {
				checkOverlay(s, "{nodeSelector: {tier: web}}")
			}
		})
	}
}
