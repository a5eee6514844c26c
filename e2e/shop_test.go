//go:build e2e

package e2e

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// The host tests share testdata/shop. It has the Deployment web, which tolerates spot nodes, a
// subchart's StatefulSet cache, the hook migrate and the test Pod smoke. No template has an
// action, so the files also serve as plain manifests.
const shopChart = "e2e/testdata/shop"

var (
	shopFiles     = []string{"templates/web.yaml", "templates/migrate.yaml", "templates/smoke.yaml", "charts/cache/templates/cache.yaml"}
	shopWorkloads = []string{"web", "cache", "migrate", "smoke"}
)

// Specs of rules files. The value "true" shows whether a host gets a string or a boolean from us.
const (
	infraTaint     = "infra=true:NoSchedule"
	addInfra       = `rules: [{name: infra, add: ["` + infraTaint + `"]}]`
	addInfraToHook = `rules: [{name: hooks, match: {hook: any}, add: ["` + infraTaint + `"]}]`
	badOperator    = `rules: [{add: [{key: a, operator: Exists-crds}]}]`
	matchesNothing = `rules: [{name: stale rule, match: {name: gone}, add: [a]}]`
	mustMatch      = `rules: [{name: stale rule, match: {name: gone}, ifNoMatch: fail, add: [a]}]`
	checkInfra     = `check: {failOn: unschedulable, taints: ["` + infraTaint + `"]}`
)

// rulesWith returns a rules file whose spec has these lines. The first of them is line 6.
func rulesWith(spec ...string) string {
	return "apiVersion: tolerate.fn/v1\nkind: TolerationRules\nmetadata:\n  name: rules\nspec:\n  " + strings.Join(spec, "\n  ") + "\n"
}

func withShop(s *sandbox) *sandbox {
	s.t.Helper()
	s.copyIn(shopChart, "shop")
	return s
}

// decodeStream reads manifests as a Kubernetes client does, without the code under test.
func decodeStream(t testing.TB, manifests string) []unstructured.Unstructured {
	t.Helper()
	var objects []unstructured.Unstructured
	decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var object map[string]any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if object != nil {
			objects = append(objects, unstructured.Unstructured{Object: object})
		}
	}
}

// checkInfraAdded requires that after has the objects of before, and that the only difference is
// a toleration of infraTaint at the end of each named workload's list.
func checkInfraAdded(t testing.TB, before, after string, names ...string) {
	t.Helper()
	want, got := objectsByName(t, before), objectsByName(t, after)
	for _, name := range names {
		object, ok := want[name]
		if !ok {
			t.Fatalf("the host's own output has no %s, only %v", name, slices.Sorted(maps.Keys(want)))
		}
		path := []string{"spec", "template", "spec", "tolerations"}
		if object.GetKind() == "Pod" {
			path = []string{"spec", "tolerations"}
		}
		list, _, err := unstructured.NestedSlice(object.Object, path...)
		must(t, err)
		infra := map[string]any{"key": "infra", "operator": "Equal", "value": "true", "effect": "NoSchedule"}
		must(t, unstructured.SetNestedSlice(object.Object, append(list, infra), path...))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("objects (-want +got):\n%s", diff)
	}
}

func objectsByName(t testing.TB, manifests string) map[string]unstructured.Unstructured {
	t.Helper()
	objects := map[string]unstructured.Unstructured{}
	for _, object := range decodeStream(t, manifests) {
		if _, seen := objects[object.GetName()]; seen {
			t.Fatalf("two objects are named %s:\n%s", object.GetName(), manifests)
		}
		objects[object.GetName()] = object
	}
	return objects
}

// checkLinesKept requires that after is before with lines inserted.
func checkLinesKept(t testing.TB, before, after string) {
	t.Helper()
	rest := strings.Split(after, "\n")
	for number, line := range strings.Split(before, "\n") {
		at := slices.Index(rest, line)
		if at < 0 {
			t.Errorf("line %d, %q, was changed, moved or lost (-before +after):\n%s", number+1, line, cmp.Diff(before, after))
			return
		}
		rest = rest[at+1:]
	}
}

// checkNoManifest is refused for a host that must also print nothing on standard output.
func checkNoManifest(s *sandbox, o outcome, phrases ...string) {
	s.t.Helper()
	s.refused(o, phrases...)
	if strings.TrimSpace(o.stdout) != "" {
		s.t.Errorf("a failed run printed something:\n%s", o)
	}
}

func checkMentions(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}
