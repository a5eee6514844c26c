//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

var (
	repoRoot string
	// scratch holds what outlives one test: the binary and the control plane's files.
	scratch string
	// noClusterConfig names a server that refuses everything. With no kubeconfig at all,
	// clients would try whatever listens on localhost:8080.
	noClusterConfig string
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	if repoRoot, err = filepath.Abs(".."); err != nil {
		return err
	}
	if scratch, err = os.MkdirTemp("", "tolerate-e2e-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	defer stopDaemons()

	noCluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this test has no cluster: get its sandbox from useCluster", http.StatusForbidden)
	}))
	defer noCluster.Close()
	noClusterConfig = filepath.Join(scratch, "no-cluster.kubeconfig")
	if err := writeKubeconfig(noClusterConfig, noCluster.URL, "", ""); err != nil {
		return err
	}

	m.Run()
	return nil
}

var buildOnce = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "bin", "tolerate")
	build := exec.Command("go", "build", "-trimpath", "-o", path, ".")
	build.Dir = repoRoot
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

// binary returns the path of tolerate, built from this tree once for all tests.
func binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	must(t, err)
	return path
}

// repoPath returns the absolute path of a file in the repository.
func repoPath(elements ...string) string {
	return filepath.Join(repoRoot, filepath.Join(elements...))
}

// findTool resolves the link in .tools/bin, so that each Helm runs under its real name, "helm".
func findTool(name string) (string, error) {
	path, err := filepath.EvalSymlinks(repoPath(".tools", "bin", name))
	if err != nil {
		return "", fmt.Errorf("%s is missing: run `scripts/tools.sh %s`, or `make e2e`: %w", name, name, err)
	}
	return path, nil
}

// tool returns the path of a program that scripts/tools.sh installs, such as "helm42" or "kpt".
func tool(t testing.TB, name string) string {
	t.Helper()
	path, err := findTool(name)
	must(t, err)
	return path
}

// corpusFiles returns the real releases in TOLERATE_CORPUS, and skips the test if that is unset.
func corpusFiles(t testing.TB) []string {
	t.Helper()
	dir := os.Getenv("TOLERATE_CORPUS")
	if dir == "" {
		t.Skip("TOLERATE_CORPUS is not set")
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	must(t, err)
	if len(files) == 0 {
		t.Fatalf("no YAML files in TOLERATE_CORPUS (%s); it must be an absolute path", dir)
	}
	return files
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience bounds every wait. It is long because it is only ever used up by a failure.
const patience = 3 * time.Minute

// waitUntil polls done, and fails the test if it never holds. what completes "waiting until ...".
func waitUntil(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !poll(done) {
		t.Fatalf("gave up after %s waiting until %s", patience, what)
	}
}

func poll(done func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}
