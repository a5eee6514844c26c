package karpenter

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

var seed = flag.Uint64("seed", 1, "the seed of the pools and pods")

func TestNodePoolsAgreeWithKarpenter(t *testing.T) {
	const poolCount, podCount, fewestOfEach, mostShown = 60, 400, 1000, 10
	actAsAWSProvider()
	d := dice{rand.New(rand.NewPCG(*seed, *seed))}
	pools, pods := draw(poolCount, d.pool), draw(podCount, d.pod)
	verdicts := explain(t, pools, pods)

	agreed, decided, wrong := map[bool]int{}, map[string]int{}, 0
	for _, pod := range pods {
		for _, pool := range pools {
			got, given := verdicts[[2]string{pod.Name, "NodePool/" + pool.Name}]
			want := fits(pod, pool, differences)
			if !given || got.Fits != want {
				if wrong++; wrong <= mostShown {
					t.Errorf("tolerate says %+v, and Karpenter %t\npod: %s\n%s: %s", got, want, encode(t, pod.Spec), pool.Name, encode(t, pool.Spec.Template))
				}
			}
			if got.Fits == fits(pod, pool, nil) {
				agreed[got.Fits]++
			}
			for i, difference := range differences {
				if want != fits(pod, pool, slices.Delete(slices.Clone(differences), i, i+1)) {
					decided[difference.name]++
				}
			}
		}
	}
	t.Logf("%d pairs, %d wrong; Karpenter as it is agrees on %d that fit and %d that do not", poolCount*podCount, wrong, agreed[true], agreed[false])
	if min(agreed[true], agreed[false]) < fewestOfEach {
		t.Errorf("want at least %d of each; the draw proves too little", fewestOfEach)
	}
	for _, difference := range differences {
		t.Logf("%5d decided by: %s", decided[difference.name], difference.name)
		if decided[difference.name] == 0 {
			t.Errorf("no pair needs the difference %q; draw such pairs, or delete it", difference.name)
		}
	}
}

func draw[T any](count int, one func(int) T) []T {
	all := make([]T, count)
	for i := range all {
		all[i] = one(i)
	}
	return all
}

type verdict struct {
	Name, Reason string
	Fits         bool
}

// explain returns tolerate's verdicts, by the names of the pod and of the pool.
func explain(t *testing.T, pools []*v1.NodePool, pods []*corev1.Pod) map[[2]string]verdict {
	t.Helper()
	binary, nodes := filepath.Join(t.TempDir(), "tolerate"), filepath.Join(t.TempDir(), "nodepools.json")
	build := exec.Command("go", "build", "-C", "..", "-trimpath", "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output(t, build)
	if err := os.WriteFile(nodes, []byte(encode(t, pools...)), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(binary, "explain", "--nodes", nodes, "-o", "json")
	command.Stdin = strings.NewReader(encode(t, pods...))
	var report struct {
		Workloads []struct {
			Name  string
			Nodes []verdict
		}
	}
	if err := json.Unmarshal(output(t, command), &report); err != nil {
		t.Fatal(err)
	}
	verdicts := map[[2]string]verdict{}
	for _, workload := range report.Workloads {
		for _, node := range workload.Nodes {
			verdicts[[2]string{workload.Name, node.Name}] = node
		}
	}
	return verdicts
}

func output(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return stdout
}

func encode[T any](t *testing.T, values ...T) string {
	t.Helper()
	var text strings.Builder
	for _, value := range values {
		if err := json.NewEncoder(&text).Encode(value); err != nil {
			t.Fatal(err)
		}
	}
	return strings.TrimSpace(text.String())
}
