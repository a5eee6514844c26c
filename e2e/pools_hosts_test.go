//go:build e2e

package e2e

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// The pool tests share testdata/addon, whose scheduling fields are filled, absent, bare, null and
// empty, as in real charts. No template has an action, so the files also serve as plain manifests.
const addonChart = "e2e/testdata/addon"

var (
	addonFiles = []string{"addon/templates/deployments.yaml", "addon/templates/daemonsets.yaml", "addon/templates/hooks.yaml"}
	addonHooks = []string{"migrate", "verify"}
)

// Parts of a spec. The value "true" shows whether a host gets a string or a boolean from us.
const (
	threePools = `pools: {system: {labels: {role: system}, taints: ["CriticalAddonsOnly=true:NoSchedule"]}, ` +
		`apps: {labels: {role: apps}}, spot: {labels: {spot: "true"}, taints: ["spot:NoExecute"]}}`
	everyPlacingAction = `rules: [{runOn: system}, ` +
		`{match: {name: webhook}, runOn: [apps, spot], prefer: spot}, ` +
		`{match: {name: metrics}, unpin: [kubernetes.io/os], nodeSelector: {ssd: true}}, ` +
		`{match: {kind: DaemonSet, name: agent}, nodeAffinity: "zone in (1,b),!virtual"}, ` +
		`{match: {name: "migrate|verify"}, ifNoMatch: ignore, runLike: {name: controller}}]`
)

// placedAddon holds the fields of each pod spec that everyPlacingAction writes. Null is a field that it takes out.
const placedAddon = `
controller: &controller
  tolerations: &system [{key: CriticalAddonsOnly, operator: Equal, value: "true", effect: NoSchedule}]
  nodeSelector: {kubernetes.io/os: linux, role: system}
migrate: *controller
verify: *controller
webhook:
  tolerations: [{key: spot, operator: Exists, effect: NoExecute}]
  affinity.nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: role, operator: In, values: [apps]}]
        - &spot {matchExpressions: [{key: spot, operator: In, values: ["true"]}]}
    preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: *spot}]
metrics:
  tolerations: *system
  nodeSelector: {role: system, ssd: "true"}
  affinity.nodeAffinity: null
agent:
  tolerations: *system
  affinity.nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: virtual, operator: DoesNotExist}, {key: zone, operator: In, values: ["1", b]}]
logs:
  tolerations: *system
`

func withAddon(s *sandbox) *sandbox {
	s.t.Helper()
	s.copyIn(addonChart, "addon")
	return s
}

func addonManifests(s *sandbox) string {
	s.t.Helper()
	var all strings.Builder
	for _, file := range addonFiles {
		all.WriteString("---\n" + s.read(file))
	}
	return all.String()
}

// dropNulls takes the null fields out of a mapping and those in it, as Helm 4 does and the API server would.
func dropNulls(mapping map[string]any) {
	maps.DeleteFunc(mapping, func(_ string, value any) bool { return value == nil })
	for _, value := range mapping {
		if inner, ok := value.(map[string]any); ok {
			dropNulls(inner)
		}
	}
}

// checkAddonPlaced requires that after is before with the fields of placedAddon, except in the withheld objects.
func checkAddonPlaced(t testing.TB, before, after string, withheld ...string) {
	t.Helper()
	var placed map[string]map[string]any
	must(t, yaml.Unmarshal([]byte(placedAddon), &placed))
	for _, name := range withheld {
		delete(placed, name)
	}
	want, got := objectsByName(t, before), objectsByName(t, after)
	for name, fields := range placed {
		object, ok := want[name]
		if !ok {
			t.Fatalf("the host's own output has no %s:\n%s", name, before)
		}
		dropNulls(object.Object)
		for field, value := range fields {
			must(t, unstructured.SetNestedField(object.Object, value, append(podSpecPaths[object.GetKind()], strings.Split(field, ".")...)...))
		}
	}
	for _, objects := range []map[string]unstructured.Unstructured{want, got} {
		for _, object := range objects {
			dropNulls(object.Object)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("objects (-want +got):\n%s", diff)
	}
}

func TestPlacingUnderHelm(t *testing.T) {
	forEachHelm(t, helmVersions, func(t *testing.T, version string) {
		s, template := withPostRenderer(withAddon(newSandbox(t)), version), []string{"template", "addon", "./addon"}
		var withheld []string
		if version == "helm3" {
			withheld = addonHooks
		}
		s.write("rules.yaml", rulesWith(threePools, everyPlacingAction))
		placed := s.succeed("helm", postRendered(template, "--config=rules.yaml")...).stdout
		checkAddonPlaced(t, s.succeed("helm", template...).stdout, placed, withheld...)
		checkMentions(t, placed, "# The image has no Windows build.")

		s.write("pools.yaml", rulesWith(threePools))
		checkNoManifest(s, s.run("helm", postRendered(template, "--config=pools.yaml", "--node-selector=role=apps", "--run-on=system")...),
			"role=apps", "role=system", "unpin")
	})
}

func TestPlacingUnderKustomize(t *testing.T) {
	forEachKustomizeForm(t, func(t *testing.T, s *sandbox, form kustomizeForm) {
		resources := "resources: [" + strings.Join(addonFiles, ", ") + "]\n"
		built := withAddon(s).succeeded(form.transform(s, resources, threePools, everyPlacingAction))
		checkAddonPlaced(t, form.plain(s, resources), built.stdout)
	})
}

func TestPlacingUnderKpt(t *testing.T) {
	s := withAddon(newSandbox(t))
	s.write("addon/templates/Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: addon\npipeline: {"+asMutator+"}\n")
	s.write("addon/templates/rules.yaml", rulesWith(threePools, everyPlacingAction))
	render := func() string {
		s.succeed("kpt", "fn", "render", "addon/templates", "--allow-exec", "--results-dir", "results")
		return addonManifests(s)
	}
	original, rendered := addonManifests(s), render()
	checkAddonPlaced(t, original, rendered)
	checkMentions(t, rendered, "# The image has no Windows build.")
	checkMentions(t, s.read("results/results.yaml"), "role=system")

	if diff := cmp.Diff(rendered, render()); diff != "" {
		t.Errorf("a second render changed the files (-first +second):\n%s", diff)
	}
	if changes := (kptPackage{sandbox: s}).results("info"); len(changes) > 0 {
		t.Errorf("the second render reports changes: %+v", changes)
	}
}

func TestPlacingAsPatches(t *testing.T) {
	s := withAddon(newSandbox(t))
	s.write("rules.yaml", rulesWith(threePools, everyPlacingAction))
	manifests := addonManifests(s)
	patches := patchesFor(s, manifests, "-c", "rules.yaml")
	checkPatchesGive(s, patches, manifests, "-c", "rules.yaml")
	checkAddonPlaced(t, manifests, s.succeeded(buildWithPatches(s, manifests, patches)).stdout)
}

func TestStalePlacingPatchesFail(t *testing.T) {
	const (
		inZone = "nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}"
		apart  = "podAntiAffinity: {}"
	)
	for name, chart := range map[string]struct{ rule, old, newer, failedAt string }{
		"a selector appears":          {"runOn: apps", "", "nodeSelector: {a: b}", "/spec/nodeSelector"},
		"the selector gains a key":    {"runOn: apps", "nodeSelector: {a: b}", "nodeSelector: {a: b, c: d}", "/spec/nodeSelector"},
		"an affinity appears":         {"prefer: apps", "", "affinity: {" + apart + "}", "/spec/affinity"},
		"a node affinity appears":     {"prefer: apps", "affinity: {" + apart + "}", "affinity: {" + apart + ", " + inZone + "}", "/spec/affinity/nodeAffinity"},
		"what unpin takes out grows":  {"unpin: zone", "nodeSelector: {zone: a}", "nodeSelector: {zone: a, c: d}", "/spec/nodeSelector"},
		"an emptied affinity is used": {"unpin: zone", "affinity: {" + inZone + "}", "affinity: {" + apart + ", " + inZone + "}", "/spec/affinity"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write("rules.yaml", rulesWith(threePools, "rules: [{"+chart.rule+"}]"))
			old, newer := podDocument("name: a", "{"+chart.old+"}"), podDocument("name: a", "{"+chart.newer+"}")
			patches := patchesFor(s, old, "-c", "rules.yaml")
			s.succeeded(buildWithPatches(s, old, patches))
			checkNoManifest(s, buildWithPatches(s, newer, patches), "testing value "+chart.failedAt+" failed")
		})
	}
}
