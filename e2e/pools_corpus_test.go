//go:build e2e

package e2e

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// podSpecPaths says where each built-in kind keeps its pod spec.
var podSpecPaths = map[string][]string{
	"Pod":                   {"spec"},
	"ReplicationController": {"spec", "template", "spec"},
	"ReplicaSet":            {"spec", "template", "spec"},
	"Deployment":            {"spec", "template", "spec"},
	"StatefulSet":           {"spec", "template", "spec"},
	"DaemonSet":             {"spec", "template", "spec"},
	"Job":                   {"spec", "template", "spec"},
	"CronJob":               {"spec", "jobTemplate", "spec", "template", "spec"},
}

// builtInWorkloads returns those of the manifests, in order, also from inside Lists.
func builtInWorkloads(t testing.TB, manifests string) []unstructured.Unstructured {
	t.Helper()
	var objects []unstructured.Unstructured
	for _, object := range decodeStream(t, manifests) {
		if !object.IsList() {
			objects = append(objects, object)
			continue
		}
		list, err := object.ToList()
		must(t, err)
		objects = append(objects, list.Items...)
	}
	return slices.DeleteFunc(objects, func(object unstructured.Unstructured) bool { return podSpecPaths[object.GetKind()] == nil })
}

// refusalOf returns the API server's answer to a strict dry run in the namespace, or "" if it accepts the workload.
func refusalOf(c *cluster, namespace string, workload unstructured.Unstructured) string {
	c.t.Helper()
	moved, root := workload.DeepCopy(), "/api/"
	moved.SetNamespace(namespace)
	if moved.GroupVersionKind().Group != "" {
		root = "/apis/"
	}
	collection := root + moved.GetAPIVersion() + "/namespaces/" + namespace + "/" + strings.ToLower(moved.GetKind()) + "s"
	if status, answer := c.request(http.MethodPost, collection+"?dryRun=All&fieldValidation=Strict", moved.Object); status != http.StatusCreated {
		return string(answer)
	}
	return ""
}

// nodeChoiceOf returns a workload's node selector and affinity.
func nodeChoiceOf(t testing.TB, workload unstructured.Unstructured) [2]any {
	t.Helper()
	spec, _, err := unstructured.NestedMap(workload.Object, podSpecPaths[workload.GetKind()]...)
	must(t, err)
	return [2]any{spec["nodeSelector"], spec["affinity"]}
}

var corpusPlacings = []struct {
	rule            string
	movesDaemonSets bool
}{
	{rule: `{runOn: system}`},
	{rule: `{runOn: [system, apps, spot]}`},
	{rule: `{match: {kind: "DaemonSet|.*"}, runOn: [system, spot], prefer: spot}`, movesDaemonSets: true},
}

func TestAPIServerAcceptsTheCorpusOnPools(t *testing.T) {
	files, c := corpusFiles(t), useCluster(t)
	s, namespace := c.sandbox(), c.newNamespace()
	var tried, refusedAsTheyAre int
	for _, file := range files {
		originals := builtInWorkloads(t, s.read(file))
		// Such as a hook Pod whose service account is not there.
		var hopeless []int
		for i, original := range originals {
			if refusal := refusalOf(c, namespace, original); refusal != "" {
				t.Logf("%s, as it is: %s", filepath.Base(file), refusal)
				hopeless = append(hopeless, i)
			}
		}
		tried, refusedAsTheyAre = tried+len(originals)-len(hopeless), refusedAsTheyAre+len(hopeless)
		for _, placing := range corpusPlacings {
			s.write("rules.yaml", rulesWith(threePools, "rules: ["+placing.rule+"]"))
			placed := builtInWorkloads(t, s.succeed("tolerate", "-c", "rules.yaml", file).stdout)
			if len(placed) != len(originals) {
				t.Fatalf("%s, %s: %d workloads became %d", file, placing.rule, len(originals), len(placed))
			}
			for i, workload := range placed {
				moved := !cmp.Equal(nodeChoiceOf(t, workload), nodeChoiceOf(t, originals[i]))
				if moved != (placing.movesDaemonSets || workload.GetKind() != "DaemonSet") {
					t.Errorf("%s, %s: the nodes of %s %s changed: %t", file, placing.rule, workload.GetKind(), workload.GetName(), moved)
				}
				if slices.Contains(hopeless, i) {
					continue
				}
				if refusal := refusalOf(c, namespace, workload); refusal != "" {
					t.Errorf("%s, %s: %s", file, placing.rule, refusal)
				}
			}
		}
	}
	t.Logf("%d workloads were tried; the server refuses %d more as they are", tried, refusedAsTheyAre)
	if tried <= 4*refusedAsTheyAre {
		t.Error("too few workloads were tried to prove much")
	}
}

func TestPlacingPatchesOnTheCorpus(t *testing.T) {
	for _, file := range corpusFiles(t) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			s := newSandbox(t)
			// kustomize spends seconds on a release's CRDs, which no patch touches.
			var manifests strings.Builder
			for _, object := range decodeStream(t, s.read(file)) {
				if object.GetKind() != "CustomResourceDefinition" {
					manifests.WriteString("---\n" + asJSON(t, object.Object) + "\n")
				}
			}
			if plain := buildWithPatches(s, manifests.String(), ""); plain.status != 0 {
				t.Skipf("kustomize refuses the file as it is: %s", plain.stderr)
			}
			s.write("rules.yaml", rulesWith(threePools, `rules: [{match: {kind: "DaemonSet|.*"}, unpin: [kubernetes.io/os], runOn: system, prefer: spot}]`))
			checkPatches(s, manifests.String(), "-c", "rules.yaml")
		})
	}
}
