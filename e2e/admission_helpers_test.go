//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// exportPolicy returns the policy for the version that the control plane serves.
func exportPolicy(s *sandbox, args ...string) string {
	s.t.Helper()
	return s.succeed("tolerate", append([]string{"admission-policy", "--api-version=v1beta1"}, args...)...).stdout
}

// applyPolicies applies exports until the test ends, and waits until they act.
func applyPolicies(c *cluster, s *sandbox, exports ...string) {
	c.t.Helper()
	removePoliciesAtEnd(c)
	s.succeeded(s.pipe(strings.Join(exports, "---\n"), "kubectl", "apply", "-f", "-"))
	awaitPolicies(c, s)
}

func removePoliciesAtEnd(c *cluster) {
	c.t.Cleanup(func() {
		for kind := range strings.SplitSeq("mutatingadmissionpolicybindings,mutatingadmissionpolicies", ",") {
			c.call(http.MethodDelete, "/apis/admissionregistration.k8s.io/v1beta1/"+kind+"?labelSelector=tolerate.fn/export", nil)
		}
	})
}

// awaitPolicies waits for one more policy to act. The API server takes in changes in their order.
func awaitPolicies(c *cluster, s *sandbox) {
	c.t.Helper()
	namespace := c.newNamespace()
	s.succeeded(s.pipe(exportPolicy(s, "-n", namespace, "--name-prefix", namespace, "--node-selector=ready=yes"), "kubectl", "apply", "-f", "-"))
	waitUntil(c.t, "the policies act", func() bool {
		return admit(c, namespace, podHolderOf("Pod", "probe")).NodeSelector != nil
	})
}

// A podHolder is an object of one of the built-in kinds.
type podHolder struct {
	kind      string
	metadata  metav1.ObjectMeta
	podLabels map[string]string
	spec      corev1.PodSpec
}

func podHolderOf(kind, name string) podHolder {
	return podHolder{kind, metav1.ObjectMeta{Name: name}, map[string]string{"app": name}, testPod("", "").Spec}
}

// ownBy takes an API version and a kind, with a space between them.
func (o *podHolder) ownBy(owner string, controller bool) {
	apiVersion, kind, _ := strings.Cut(owner, " ")
	o.metadata.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "owner", UID: "1", Controller: &controller}}
}

func (o podHolder) apiVersion() string {
	switch o.kind {
	case "Pod", "PodTemplate", "ReplicationController":
		return "v1"
	case "Job", "CronJob":
		return "batch/v1"
	}
	return "apps/v1"
}

func (o podHolder) MarshalJSON() ([]byte, error) {
	object := fields{"apiVersion": o.apiVersion(), "kind": o.kind, "metadata": o.metadata}
	if o.apiVersion() == "batch/v1" {
		o.spec.RestartPolicy = corev1.RestartPolicyNever
	}
	template := fields{"metadata": fields{"labels": o.podLabels}, "spec": o.spec}
	switch o.kind {
	case "Pod":
		object["spec"] = o.spec
	case "PodTemplate":
		object["template"] = template
	case "Job", "ReplicationController":
		object["spec"] = fields{"template": template}
	case "CronJob":
		object["spec"] = fields{"schedule": "0 0 1 1 *", "jobTemplate": fields{"spec": fields{"template": template}}}
	default:
		object["spec"] = fields{"selector": fields{"matchLabels": o.podLabels}, "template": template}
	}
	return json.Marshal(object)
}

func (o podHolder) json(t testing.TB) string {
	t.Helper()
	text, err := json.Marshal(o)
	must(t, err)
	return string(text)
}

func (o podHolder) collectionPath(namespace string) string {
	root := "/apis/"
	if o.apiVersion() == "v1" {
		root = "/api/"
	}
	return root + o.apiVersion() + "/namespaces/" + namespace + "/" + strings.ToLower(o.kind) + "s"
}

// podSpecIn finds the pod spec in an object of any built-in kind.
func podSpecIn(t testing.TB, object []byte) corev1.PodSpec {
	t.Helper()
	var holder map[string]json.RawMessage
	must(t, json.Unmarshal(object, &holder))
	for _, field := range []string{"jobTemplate", "template", "spec"} {
		if inner, ok := holder[field]; ok {
			return podSpecIn(t, inner)
		}
	}
	var spec corev1.PodSpec
	must(t, json.Unmarshal(object, &spec))
	return spec
}

// admit returns the pod spec that the API server would store.
func admit(c *cluster, namespace string, o podHolder) corev1.PodSpec {
	c.t.Helper()
	_, response := c.call(http.MethodPost, o.collectionPath(namespace)+"?dryRun=All", o)
	return podSpecIn(c.t, response)
}

// checkAsRewritten wants the same fields from the policy in namespace as from a rewrite with rules.yaml, but for the order of tolerations.
func checkAsRewritten(c *cluster, s *sandbox, namespace, plain string, o podHolder) {
	t := c.t
	t.Helper()
	got := admit(c, namespace, o)
	o.spec = podSpecIn(t, []byte(s.succeeded(s.pipe(o.json(t), "tolerate", "-c", "rules.yaml")).stdout))
	want := admit(c, plain, o)
	sorted := func(spec corev1.PodSpec) []string { return slices.Sorted(slices.Values(formatEach(spec.Tolerations))) }
	if !slices.Equal(sorted(got), sorted(want)) || !reflect.DeepEqual(got.NodeSelector, want.NodeSelector) || !reflect.DeepEqual(got.Affinity, want.Affinity) {
		t.Errorf("%s:\ngot  %s\nwant %s", o.metadata.Name, schedulingOf(t, got), schedulingOf(t, want))
	}
}

func limitedTo(name string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceName(name): resource.MustParse("1")}}
}

// A podEffect is what a pod spec means to the scheduler and to the eviction controller, by Kubernetes' own matching.
type podEffect struct {
	// Tolerated has the seconds of the first toleration that matches each taint, where they count.
	Tolerated map[string]string
	// Scores has the weight of each node that the pod picks.
	Scores map[*corev1.Node]int64
	Apart  *corev1.PodAntiAffinity
}

func effectOf(t testing.TB, spec corev1.PodSpec) podEffect {
	t.Helper()
	effect := podEffect{Tolerated: map[string]string{}, Scores: map[*corev1.Node]int64{}}
	for _, taint := range policyTaints() {
		first := slices.IndexFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) })
		switch {
		case first < 0:
		case taint.Effect == corev1.TaintEffectNoExecute && spec.Tolerations[first].TolerationSeconds != nil:
			effect.Tolerated[taint.ToString()] = fmt.Sprint(*spec.Tolerations[first].TolerationSeconds)
		default:
			effect.Tolerated[taint.ToString()] = "for ever"
		}
	}
	var preferences []corev1.PreferredSchedulingTerm
	if spec.Affinity != nil {
		effect.Apart = spec.Affinity.PodAntiAffinity
		if spec.Affinity.NodeAffinity != nil {
			preferences = spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		}
	}
	preferred, err := nodeaffinity.NewPreferredSchedulingTerms(preferences)
	must(t, err)
	required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	for _, node := range policyNodes() {
		picked, err := required.Match(node)
		must(t, err)
		if picked {
			effect.Scores[node] = preferred.Score(node)
		}
	}
	return effect
}

// schedulingOf writes the fields that rules can change.
func schedulingOf(t testing.TB, spec corev1.PodSpec) string {
	t.Helper()
	text, err := json.Marshal(fields{"tolerations": spec.Tolerations, "nodeSelector": spec.NodeSelector, "affinity": spec.Affinity})
	must(t, err)
	return string(text)
}
