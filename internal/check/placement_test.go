package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/pkg/transform"
)

func placed(t testing.TB, manifests string, nodes []corev1.Node) *transform.Plan {
	t.Helper()
	return planWith(t, transform.Finding{}, parse(t, manifests), transform.Options{Nodes: nodes})
}

func outcome(placement transform.Placement) string {
	switch {
	case !placement.Fits:
		return placement.Reason
	case placement.EvictedAfter != nil:
		return fmt.Sprint(*placement.EvictedAfter, "s")
	case placement.Uncertain:
		return "runs?"
	}
	return "runs"
}

func TestPlacement(t *testing.T) {
	const zoneA = "{matchExpressions: [{key: zone, operator: In, values: [a]}]}"
	const unreachable, noNetwork = "node.kubernetes.io/unreachable:NoExecute", "node.kubernetes.io/network-unavailable:NoSchedule"
	const gpu = "initContainers: [{resources: {limits: {nvidia.com/gpu: 1}}}]"
	const runtimeClass = "---\n{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: box}, scheduling: {nodeSelector: {box: 'yes'}, tolerations: [{key: box}]}}"
	cnpg := "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: db}\nspec: {affinity: {%s}}\n"
	for _, test := range []struct{ name, manifest, node, want string }{
		{"preference", object("Pod", "p", ""), "a:PreferNoSchedule", "runs"},
		{"taint", tolerating("Pod", "{key: a}"), "a=b:NoSchedule", "taint a=b:NoSchedule"},
		{"invalid entry", tolerating("Pod", "{operator: Exists, tolerationSeconds: 5}"), "a:NoSchedule", "taint a:NoSchedule"},
		{"comparison", tolerating("Pod", `{key: a, operator: Gt, value: "3"}`), "a=4:NoSchedule", "runs"},
		{"cordon", object("Pod", "p", ""), "cordoned", "cordon (node.kubernetes.io/unschedulable:NoSchedule)"},
		{"DaemonSet on a cordon", object("DaemonSet", "d", ""), "cordoned", "runs"},
		{"admission", object("Pod", "p", ""), unreachable, "300s"},
		{"DaemonSet on a dead node", object("DaemonSet", "d", ""), unreachable, "runs"},
		{"DaemonSet's catch-all comes first", tolerating("DaemonSet", catchAll), unreachable, "300s"},
		{"pod network", object("DaemonSet", "d", ""), noNetwork, "taint " + noNetwork},
		{"host network", object("DaemonSet", "d", "hostNetwork: true"), noNetwork, "runs"},
		{"host network in YAML 1.1", object("DaemonSet", "d", "hostNetwork: yes"), noNetwork, "runs"},
		{"selector before taint", object("Pod", "p", "nodeSelector: {os: linux, zone: a}"), "os=linux a:NoSchedule", "node selector zone=a"},
		{"affinity", object("Pod", "p", "affinity: {"+required(zoneA)+"}"), "zone=b", "node affinity zone In (a)"},
		{"second term", object("Pod", "p", "affinity: {"+required("{},"+zoneA)+"}"), "zone=a", "runs"},
		{"field", object("Pod", "p", "affinity: {"+required("{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}")+"}"), "", "runs"},
		{"other name", object("Pod", "p", "nodeName: n2"), "", "nodeName n2"},
		{"nodeName skips the scheduler", object("Pod", "p", "nodeName: n1"), "cordoned a:NoSchedule", "runs"},
		{"nodeName does not skip the kubelet", object("Pod", "p", "nodeName: n1"), "a:NoExecute", "taint a:NoExecute"},
		{"nodeName does not skip the DaemonSet controller", object("DaemonSet", "d", "nodeName: n1"), "a:NoSchedule", "taint a:NoSchedule"},
		{"OS", object("Pod", "p", "os: {name: windows}"), "kubernetes.io/os=linux", "spec.os windows"},
		{"OS of a node that names none", object("Pod", "p", "os: {name: windows}"), "", "runs"},
		{"resource's own taint", object("Pod", "p", gpu), "nvidia.com/gpu=x:NoSchedule has/nvidia.com/gpu", "runs?"},
		{"resource's taint that evicts", object("Pod", "p", gpu), "nvidia.com/gpu=x:NoExecute", "taint nvidia.com/gpu=x:NoExecute"},
		{"resource that the node lacks", object("Pod", "p", gpu), "has/cpu", "resource nvidia.com/gpu"},
		{"resource of a node that lists none", object("Pod", "p", gpu), "", "runs"},
		{"RuntimeClass's toleration", object("Pod", "p", "runtimeClassName: box") + runtimeClass, "box=yes box:NoSchedule", "runs"},
		{"RuntimeClass's selector", object("Pod", "p", "runtimeClassName: box") + runtimeClass, "", "node selector box=yes"},
		{"RuntimeClass contradicted", object("Pod", "p", "runtimeClassName: box, nodeSelector: {box: other}") + runtimeClass, "box=other", "RuntimeClass box, whose node selector contradicts the pod's"},
		{"RuntimeClass unseen", object("Pod", "p", "runtimeClassName: box"), "", "runs?"},
		{"RuntimeClass's longer time", object("Pod", "p", "runtimeClassName: box, tolerations: [{key: box, effect: NoExecute, tolerationSeconds: 5}]") +
			strings.Replace(runtimeClass, "{key: box}", "{key: box, effect: NoExecute, tolerationSeconds: 60}", 1), "box=yes box:NoExecute", "60s"},
		{"RuntimeClass comes too late for a DaemonSet", object("DaemonSet", "d", "runtimeClassName: box") + runtimeClass, "box=yes box:NoSchedule", "taint box:NoSchedule"},
		{"so does a resource's toleration", object("DaemonSet", "d", gpu), "nvidia.com/gpu=x:NoSchedule has/nvidia.com/gpu", "taint nvidia.com/gpu=x:NoSchedule"},
		{"RuntimeClass merged already", podOfApp("Pending", "runtimeClassName: box"), "", "runs"},
		{"running Pod", object("Pod", "p", "nodeName: n1, nodeSelector: {old: label}") + "status: {phase: Running}", "a:NoSchedule", "runs"},
		{"running Pod under a new taint", object("Pod", "p", "nodeName: n1") + "status: {phase: Running}", "a:NoExecute", "0s"},
		{"settings with a selector", fmt.Sprintf(cnpg, "nodeSelector: {zone: a}"), "", "node selector zone=a"},
		{"settings with an affinity", fmt.Sprintf(cnpg, required(zoneA)), "", "node affinity zone In (a)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := placed(t, test.manifest, nodes(t, test.node))
			if got := outcome(result.Workloads()[0].Placements[0]); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTaintedNodeMeetsEveryDemand(t *testing.T) {
	demands := "nodeSelector: {zone: a}, affinity: {" + required("{}") + "}"
	manifests := object("Pod", "fits", demands+", tolerations: [{key: a}]") + object("Pod", "off", demands)
	result := planWith(t, transform.Finding{}, parse(t, manifests), transform.Options{Taints: node(t, "", "a:NoSchedule").Spec.Taints})
	if got := outcome(result.Workloads()[0].Placements[0]) + ", " + outcome(result.Workloads()[1].Placements[0]); got != "runs, taint a:NoSchedule" {
		t.Errorf("got %q", got)
	}
}

func TestNodesThatBehaveAlikeFold(t *testing.T) {
	manifests := object("Pod", "plain", "") + object("Pod", "zonal", "nodeSelector: {zone: a}, tolerations: [{key: gpu}]")
	result := placed(t, manifests, nodes(t,
		"zone=a", "zone=b", "zone=a gpu:NoSchedule", "zone=a unread=1 soft:PreferNoSchedule", "zone=c", "zone=a gpu:NoSchedule x:PreferNoSchedule",
	))
	want := []transform.NodeGroup{
		{Names: []string{"n1", "n4"}},
		{Names: []string{"n2", "n5"}},
		{Names: []string{"n3", "n6"}, Taints: []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}},
	}
	if diff := cmp.Diff(want, result.NodeGroups); diff != "" {
		t.Errorf("groups (-want +got):\n%s", diff)
	}
}

func TestFoldingChangesNoVerdict(t *testing.T) {
	manifests, cluster := largeCluster(t, 60, 40)
	folded := placed(t, manifests, cluster)
	all := folded.Workloads()
	if len(folded.NodeGroups) < 2 || len(folded.NodeGroups) == len(cluster) {
		t.Fatalf("%d groups: nothing to compare", len(folded.NodeGroups))
	}
	groupOf := map[string]int{}
	for i, group := range folded.NodeGroups {
		for _, name := range group.Names {
			groupOf[name] = i
		}
	}
	for i, node := range cluster {
		for subject, alone := range placed(t, manifests, cluster[i:i+1]).Workloads() {
			if diff := cmp.Diff(alone.Placements[0], all[subject].Placements[groupOf[node.Name]]); diff != "" {
				t.Fatalf("%s on %s (-alone +folded):\n%s", alone.Object.Name, node.Name, diff)
			}
		}
	}
}

func TestAliasedAffinityIsBounded(t *testing.T) {
	many := func(alias string) string { return strings.Repeat(", "+alias, 2000) }
	terms := "&t {matchExpressions: [&e {key: k, operator: In, values: [&v v" + many("*v") + "]}" + many("*e") + "]}" + many("*t")
	result := placed(t, object("Pod", "p", "affinity: {"+required(terms)+"}"), nodes(t, "k=v"))
	if got := outcome(result.Workloads()[0].Placements[0]); got != "runs?" {
		t.Errorf("got %q", got)
	}
}

// largeCluster returns nodes in ten pools and three zones, and workloads of
// which no two have the same demands. One in twenty is pinned to a host name.
func largeCluster(t testing.TB, nodeCount, workloadCount int) (manifests string, cluster []corev1.Node) {
	t.Helper()
	for i := range nodeCount {
		words := fmt.Sprintf("kubernetes.io/os=linux pool=p%d zone=z%d", i%10, i%3)
		if pool := i % 10; pool > 3 {
			words += fmt.Sprintf(" dedicated=p%d:%s", pool, []string{"NoSchedule", "NoExecute"}[pool%2])
		}
		if i%97 == 0 {
			words += " cordoned"
		}
		cluster = append(cluster, node(t, fmt.Sprint("node-", i), words))
	}
	var text strings.Builder
	for i := range workloadCount {
		selector := []string{"", fmt.Sprint("pool: p", i%10), fmt.Sprint("zone: z", i%3)}[i%7%3]
		if i%20 == 0 {
			selector = fmt.Sprint("kubernetes.io/hostname: node-", i%nodeCount)
		}
		term := fmt.Sprintf("{matchExpressions: [{key: zone, operator: NotIn, values: [z%d, retired-%d]}]}", i%11, i)
		text.WriteString(object([]string{"Deployment", "StatefulSet", "DaemonSet"}[i%3], fmt.Sprint("app-", i), fmt.Sprintf(
			"nodeSelector: {kubernetes.io/os: linux, %s}, affinity: {%s}, tolerations: [{key: dedicated, value: p%d}, {key: dedicated, value: p5, effect: NoExecute, tolerationSeconds: 60}]",
			selector, required(term), i%10)))
	}
	return text.String(), cluster
}
