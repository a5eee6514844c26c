//go:build e2e

package e2e

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	// imageName is the default of scripts/image.sh, which the recipes use.
	imageName   = "localhost/tolerate:dev"
	builderName = "localhost/tolerate-builder:test"
	// podman's own limits are above the hard ones of some machines.
	openFilesLimit = "nofile=1024:1024"
	processesLimit = "nproc=4096:4096"
)

// These settings need no systemd, no network and no registry. crun would refuse hybrid cgroups.
const containersConf = `[containers]
default_ulimits = [%q, %q]
netns = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
pull_policy = "never"
lock_type = "file"
tmp_dir = %q
`

// vfs mounts nothing, so the store goes away with its directory.
const storageConf = `[storage]
driver = "vfs"
graphroot = %[1]q
rootless_storage_path = %[1]q
runroot = %[2]q
`

// withPodman gives the sandbox podman, also under the name docker, with a store that only these tests use.
func withPodman(s *sandbox) *sandbox {
	s.t.Helper()
	onPath(s.t, "runc")
	must(s.t, os.Symlink(onPath(s.t, "podman"), filepath.Join(s.home, "bin", "docker")))
	file := func(name string) string { return filepath.Join(scratch, "podman", name) }
	s.write(file("containers.conf"), fmt.Sprintf(containersConf, openFilesLimit, processesLimit, file("tmp")))
	s.write(file("storage.conf"), fmt.Sprintf(storageConf, file("store"), file("run")))
	s.setenv("CONTAINERS_CONF", file("containers.conf"))
	s.setenv("CONTAINERS_STORAGE_CONF", file("storage.conf"))
	s.setenv("CONTAINER_ENGINE", "podman")
	s.setenv("KPT_FN_RUNTIME", "podman")
	return s
}

func podman(s *sandbox, args ...string) outcome {
	s.t.Helper()
	return s.run(onPath(s.t, "podman"), args...)
}

// withImage is withPodman with the image in the store. The first caller builds it.
func withImage(s *sandbox) *sandbox {
	s.t.Helper()
	if podman(withPodman(s), "image", "exists", imageName).status != 0 {
		buildImage(s)
	}
	return s
}

// buildImage runs scripts/image.sh with an empty builder image, in which this machine's Go and its caches are mounted.
func buildImage(s *sandbox, args ...string) {
	s.t.Helper()
	root := s.t.TempDir()
	must(s.t, os.Mkdir(filepath.Join(root, "tmp"), 0o777))
	archive := filepath.Join(s.t.TempDir(), "builder.tar")
	s.succeed(onPath(s.t, "tar"), "-cf", archive, "-C", root, "tmp")
	s.succeeded(podman(s, "import", "--change=ENV=PATH=/host/go/bin", "--change=ENV=GOPROXY=off",
		"--change=ENV=GOMODCACHE=/host/modules", "--change=ENV=GOCACHE=/host/cache", archive, builderName))

	dirs := goDirectories(s.t)
	s.succeed(repoPath("scripts", "image.sh"), append(args,
		"--build-arg=BUILDER="+builderName, "--pull-never", "--network=none",
		"--ulimit="+openFilesLimit, "--ulimit="+processesLimit,
		"--volume="+dirs.GOROOT+":/host/go:ro",
		"--volume="+dirs.GOMODCACHE+":/host/modules:ro",
		"--volume="+dirs.GOCACHE+":/host/cache")...)
}

// checkImageBinary requires a static binary for arch in the image.
func checkImageBinary(s *sandbox, image, arch string) {
	s.t.Helper()
	container := strings.TrimSpace(s.succeeded(podman(s, "create", image)).stdout)
	s.succeeded(podman(s, "cp", container+":/usr/local/bin/tolerate", s.dir))
	s.succeeded(podman(s, "rm", container))
	checkBuiltFor(s.t, s.path("tolerate"), "linux", arch)
	file, err := elf.Open(s.path("tolerate"))
	must(s.t, err)
	defer func() { _ = file.Close() }()
	if file.Section(".interp") != nil {
		s.t.Error("the binary is linked dynamically")
	}
}

func TestImageIsStaticLabelledAndNotRoot(t *testing.T) {
	s := withImage(newSandbox(t))
	checkImageBinary(s, imageName, runtime.GOARCH)

	var config struct {
		User   string
		Labels map[string]string
	}
	must(t, json.Unmarshal([]byte(s.succeeded(podman(s, "image", "inspect", "--format={{json .Config}}", imageName)).stdout), &config))
	if config.User != "65534:65534" {
		t.Errorf("the user is %q", config.User)
	}
	const label = "org.opencontainers.image."
	for _, name := range []string{"title", "description", "version", "revision"} {
		if config.Labels[label+name] == "" {
			t.Errorf("no label %s in %v", label+name, config.Labels)
		}
	}
	version := config.Labels[label+"version"]
	if !strings.HasPrefix(version, "v") {
		t.Errorf("the version is %q, not the checkout's", version)
	}
	checkMentions(t, s.succeeded(podman(s, "run", "--rm", imageName, "version")).stdout, version)
}

func TestImageBuildsForAnotherPlatform(t *testing.T) {
	arch := "arm64"
	if runtime.GOARCH == arch {
		arch = "amd64"
	}
	const image = "localhost/tolerate:other"
	s := withPodman(newSandbox(t))
	s.setenv("IMAGE", image)
	buildImage(s, "--platform=linux/"+arch)
	checkMentions(t, s.succeeded(podman(s, "image", "inspect", "--format={{.Architecture}}", image)).stdout, arch)
	checkImageBinary(s, image, arch)
}

func TestImageIsAFilter(t *testing.T) {
	s := inExample(withImage(newSandbox(t)), "recipes", "base")
	o := s.pipe(s.read("workloads.yaml"), onPath(t, "podman"), "run", "--rm", "-i", "--read-only", imageName,
		"--kind=Deployment", "--add=dedicated=shop:NoSchedule")
	checkTolerations(t, s.succeeded(o).stdout, baseRewritten)
}

func TestImageUnderKptRender(t *testing.T) {
	s := inExample(withImage(newSandbox(t)), "recipes", "kpt")
	s.write("Kptfile", strings.Replace(s.read("Kptfile"), "exec: tolerate", "image: "+imageName, 1))
	render := []string{"fn", "render", "--image-pull-policy=never"}
	before := s.read("web.yaml")
	s.succeed("kpt", render...)
	after := s.read("web.yaml")
	checkTolerations(t, after, tolerationsByName{"web": shopNodes})
	checkLinesKept(t, before, after)

	s.succeed("kpt", render...)
	s.write("rules.yaml", rulesWith(badOperator))
	s.refused(s.run("kpt", render...), "Exists-crds")
	if again := s.read("web.yaml"); again != after {
		t.Errorf("a second render and a failed one changed the file to:\n%s", again)
	}
}

func TestImageUnderKptDoc(t *testing.T) {
	s := withImage(newSandbox(t))
	help := strings.TrimSpace(s.succeed("tolerate", "--help").stdout)
	checkMentions(t, s.succeed("kpt", "fn", "doc", "--image", imageName).stdout, help, "toleration")
}

func TestImageSaysThatItCannotReadNodes(t *testing.T) {
	s := inExample(withImage(newSandbox(t)), "recipes", "kpt")
	s.write("Kptfile", strings.Replace(s.read("Kptfile"), "exec: tolerate", "image: "+imageName, 1))
	s.write("nodes.yaml", infraNode)
	s.write("rules.yaml", rulesWith("check: {nodes: nodes.yaml}"))
	s.refused(s.run("kpt", "fn", "render", "--image-pull-policy=never"), "nodes.yaml", "in a container cannot read files", "exec function")
}
