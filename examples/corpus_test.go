package examples_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// lists maps a workload's name to its tolerations, each as describe writes it.
type lists map[string][]string

const (
	everything     = "Exists"
	criticalAddons = "CriticalAddonsOnly Exists"
	timedCatchAll  = "Exists NoExecute 300s"
	master         = "node-role.kubernetes.io/master Exists NoSchedule"
	controlPlane   = "node-role.kubernetes.io/control-plane Exists"
	unreachable    = "node.kubernetes.io/unreachable Exists NoExecute 120s"
	notReady       = "node.kubernetes.io/not-ready Exists NoExecute 120s"
	platform       = "dedicated Equal platform NoSchedule"
)

var kyvernoWithDefaults = lists{
	"kyverno-admission-controller":         {criticalAddons, "dedicated Equal webhooks NoSchedule"},
	"kyverno-background-controller":        {platform},
	"kyverno-cleanup-controller":           {"set-by-the-chart Exists"},
	"kyverno-reports-controller":           {"dedicated Equal batch NoSchedule"},
	"kyverno-admission-controller-metrics": {platform},
	"kyverno-cleanup-controller-liveness":  {platform},
	"kyverno-cleanup-controller-metrics":   {platform},
	"kyverno-cleanup-controller-readiness": {platform},
	"kyverno-reports-controller-metrics":   {platform},
	"kyverno-migrate-resources":            {platform},
	"kyverno-rm-webhooks":                  {platform},
	"kyverno-scale-to-zero":                {platform},
}

// TestExampleRulesOnRealReleases runs the examples' own rules on the releases that had the problems.
func TestExampleRulesOnRealReleases(t *testing.T) {
	tests := []struct {
		example, release string
		// prepare holds rule flags that first put the release in the state that has the problem.
		prepare []string
		want    lists
	}{{
		example: "csi-hooks", release: "secrets-store-csi-driver",
		want: lists{
			"secrets-store-csi-driver":              {everything},
			"secrets-store-csi-driver-upgrade-crds": {criticalAddons},
			"secrets-store-csi-driver-keep-crds":    {criticalAddons},
		},
	}, {
		example: "csi-hooks-inherit", release: "secrets-store-csi-driver",
		prepare: []string{"--hook", "any", "--remove", "{operator: Exists}"},
		want: lists{
			"secrets-store-csi-driver":              {everything},
			"secrets-store-csi-driver-upgrade-crds": {everything},
			"secrets-store-csi-driver-keep-crds":    {everything},
		},
	}, {
		example: "control-plane-addon", release: "openshift-kube-apiserver-operator",
		want: lists{
			"kube-apiserver-recovery": {everything},
			"kube-apiserver-operator": {master, controlPlane + " NoExecute", unreachable, notReady, controlPlane + " NoSchedule"},
		},
	}, {
		example: "timed-catch-all", release: "aws-ebs-csi-driver-1.x",
		want: lists{
			"ebs-csi-node":            {criticalAddons, timedCatchAll},
			"ebs-csi-node-windows":    {criticalAddons, timedCatchAll},
			"ebs-csi-controller":      {criticalAddons, timedCatchAll},
			"ebs-snapshot-controller": {criticalAddons, everything, timedCatchAll},
		},
	}, {
		example: "no-execute-control-plane", release: "openshift-kube-apiserver-operator",
		prepare: []string{"--remove", "node-role.kubernetes.io/control-plane:NoExecute"},
		want: lists{
			"kube-apiserver-recovery": {everything},
			"kube-apiserver-operator": {master, unreachable, notReady, controlPlane + " NoExecute"},
		},
	}, {
		example: "component-defaults", release: "kyverno",
		prepare: []string{"--name", "kyverno-cleanup-controller", "--add", "set-by-the-chart"},
		want:    kyvernoWithDefaults,
	}}
	for _, test := range tests {
		t.Run(test.example, func(t *testing.T) {
			input := readRelease(t, test.release)
			if test.prepare != nil {
				input, _ = tolerate(t, 0, input, test.prepare...)
			}
			rules := filepath.Join(test.example, "rules.yaml")
			output, _ := tolerate(t, 0, input, "-c", rules)
			if output == input {
				t.Error("the rules changed nothing")
			}
			if diff := cmp.Diff(test.want, readLists(t, output)); diff != "" {
				t.Errorf("tolerations (-want +got):\n%s", diff)
			}
			if again, _ := tolerate(t, 0, output, "-c", rules); again != output {
				t.Error("a second run changed the output")
			}
		})
	}
}

func TestReleasesThatTolerateTheTaintKeepEveryByte(t *testing.T) {
	for _, release := range []string{"openshift-static-pods", "openshift-kube-apiserver-operator"} {
		t.Run(release, func(t *testing.T) {
			input := readRelease(t, release)
			output, warnings := tolerate(t, 0, input, "-c", "no-execute-control-plane/rules.yaml")
			if diff := cmp.Diff(input, output); diff != "" {
				t.Errorf("(-input +output):\n%s", diff)
			}
			if warnings != "" {
				t.Errorf("want no warnings, got:\n%s", warnings)
			}
		})
	}
}

func readRelease(t *testing.T, name string) string {
	t.Helper()
	corpus := os.Getenv("TOLERATE_CORPUS")
	if corpus == "" {
		t.Skip("TOLERATE_CORPUS is not set")
	}
	return readFile(t, filepath.Join(corpus, name+".yaml"))
}

// readLists decodes manifests as a Kubernetes client does, without the code under test.
func readLists(t *testing.T, manifests string) lists {
	t.Helper()
	found := lists{}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifests)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return found
		}
		var object struct {
			Kind     string
			Metadata metav1.ObjectMeta
			Spec     struct {
				Tolerations []corev1.Toleration
				Template    corev1.PodTemplateSpec
			}
		}
		if err := errors.Join(err, yaml.Unmarshal(document, &object)); err != nil {
			t.Fatal(err)
		}
		switch object.Kind {
		case "Pod":
			found[object.Metadata.Name] = describe(object.Spec.Tolerations)
		case "DaemonSet", "Deployment", "Job", "StatefulSet":
			found[object.Metadata.Name] = describe(object.Spec.Template.Spec.Tolerations)
		}
	}
}

// describe writes the fields that each toleration has: key, operator, value, effect, seconds.
func describe(tolerations []corev1.Toleration) []string {
	var described []string
	for _, t := range tolerations {
		fields := strings.Fields(fmt.Sprintln(t.Key, t.Operator, t.Value, t.Effect))
		if t.TolerationSeconds != nil {
			fields = append(fields, fmt.Sprintf("%ds", *t.TolerationSeconds))
		}
		described = append(described, strings.Join(fields, " "))
	}
	return described
}
