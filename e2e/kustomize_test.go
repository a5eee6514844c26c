//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A kustomizeForm is one way to have kustomize run tolerate.
type kustomizeForm struct {
	name    string
	exec    bool // an exec function, else the legacy plugin
	program string
	args    []string
}

var (
	execFunction  = kustomizeForm{"exec", true, "kustomize", []string{"build", "--enable-alpha-plugins", "--enable-exec"}}
	legacyPlugin  = kustomizeForm{"legacy", false, "kustomize", []string{"build", "--enable-alpha-plugins"}}
	kubectlPlugin = kustomizeForm{"kubectl", false, "kubectl", []string{"kustomize", "--enable-alpha-plugins"}}
)

const (
	execAnnotation = "  annotations:\n    config.kubernetes.io/function: |\n      exec: {path: tolerate}\n"
	useRules       = "transformers: [rules.yaml]\n"
)

var shopResources = "resources: [shop/" + strings.Join(shopFiles, ", shop/") + "]\n"

func forEachKustomizeForm(t *testing.T, test func(t *testing.T, s *sandbox, form kustomizeForm)) {
	t.Helper()
	for _, form := range []kustomizeForm{execFunction, legacyPlugin, kubectlPlugin} {
		t.Run(form.name, func(t *testing.T) {
			s := withShop(newSandbox(t))
			if !form.exec {
				s.succeed("tolerate", "setup", "kustomize")
			}
			test(t, s, form)
		})
	}
}

func (f kustomizeForm) rules(spec ...string) string {
	if f.exec {
		return strings.Replace(rulesWith(spec...), "spec:\n", execAnnotation+"spec:\n", 1)
	}
	return rulesWith(spec...)
}

func (f kustomizeForm) build(s *sandbox, kustomization string) outcome {
	s.t.Helper()
	s.write("kustomization.yaml", kustomization)
	return s.run(f.program, f.args...)
}

// plain builds a kustomization that does not use tolerate.
func (f kustomizeForm) plain(s *sandbox, kustomization string) string {
	s.t.Helper()
	return s.succeeded(f.build(s, kustomization)).stdout
}

// transform builds a kustomization with these rules as its transformer.
func (f kustomizeForm) transform(s *sandbox, kustomization string, spec ...string) outcome {
	s.t.Helper()
	s.write("rules.yaml", f.rules(spec...))
	return f.build(s, kustomization+useRules)
}

func TestKustomizeRewritesEveryWorkload(t *testing.T) {
	forEachKustomizeForm(t, func(t *testing.T, s *sandbox, form kustomizeForm) {
		plain, built := form.plain(s, shopResources), s.succeeded(form.transform(s, shopResources, addInfra))
		checkInfraAdded(t, plain, built.stdout, shopWorkloads...)
		checkLinesKept(t, plain, built.stdout)
		if built.stderr != "" {
			t.Errorf("want nothing on standard error:\n%s", built)
		}
		if strings.Contains(plain, "#") {
			t.Errorf("docs/hosts.md says that kustomize drops comments itself:\n%s", plain)
		}
	})
}

// kustomize follows renamed objects by internal annotations. If one were lost, the Deployment would
// name a ConfigMap that is not there.
func TestKustomizeStillFollowsRenamedObjects(t *testing.T) {
	forEachKustomizeForm(t, func(t *testing.T, s *sandbox, form kustomizeForm) {
		renaming := shopResources + "namePrefix: eu-\nnamespace: prod\n" +
			"configMapGenerator: [{name: generated, literals: [a=b]}]\n"
		rule := `rules: [{match: {name: eu-web, namespace: prod}, add: ["` + infraTaint + `"]}]`
		checkInfraAdded(t, form.plain(s, renaming), s.succeeded(form.transform(s, renaming, rule)).stdout, "eu-web")
	})
}

func TestKustomizeTakesInlineRules(t *testing.T) {
	forEachKustomizeForm(t, func(t *testing.T, s *sandbox, form kustomizeForm) {
		inline := "transformers:\n- |\n  " + strings.ReplaceAll(form.rules(addInfra), "\n", "\n  ")
		built := s.succeeded(form.build(s, shopResources+inline))
		checkInfraAdded(t, form.plain(s, shopResources), built.stdout, shopWorkloads...)
	})
}

func TestKustomizeShowsOurFailures(t *testing.T) {
	forEachKustomizeForm(t, func(_ *testing.T, s *sandbox, form kustomizeForm) {
		checkNoManifest(s, form.transform(s, shopResources, badOperator), "Exists-crds")
		checkNoManifest(s, form.transform(s, shopResources, mustMatch), "stale rule")
	})
}

func TestKustomizeShowsWarningsOnlyOfExecFunctions(t *testing.T) {
	forEachKustomizeForm(t, func(t *testing.T, s *sandbox, form kustomizeForm) {
		built := s.succeeded(form.transform(s, shopResources, matchesNothing))
		checkInfraAdded(t, form.plain(s, shopResources), built.stdout)
		if shown := strings.Contains(built.stderr, "stale rule"); shown != form.exec {
			t.Errorf("warning shown: %t, want %t\n%s", shown, form.exec, built)
		}
	})
}

func TestSpecCheckIsAKustomizeTransformer(t *testing.T) {
	forEachKustomizeForm(t, func(t *testing.T, s *sandbox, form kustomizeForm) {
		checkNoManifest(s, form.transform(s, shopResources, checkInfra), "unschedulable", "web")

		// A transformer that prints nothing deletes every object, so a check that passes must echo them.
		passed := s.succeeded(form.transform(s, shopResources, "check: {failOn: error}"))
		checkInfraAdded(t, form.plain(s, shopResources), passed.stdout)
		s.succeeded(form.transform(s, shopResources, addInfra, checkInfra))
	})
}

func TestKustomizeDeliversTheHooksOfAChart(t *testing.T) {
	forEachHelm(t, helmVersions, func(t *testing.T, version string) {
		s := withShop(newSandbox(t)).useHelm(version)
		form := execFunction
		form.args = append(slices.Clone(form.args), "--enable-helm")
		chart := "helmGlobals: {chartHome: .}\nhelmCharts: [{name: shop, releaseName: shop}]\n"
		s.write("shop/values.yaml", "")
		checkInfraAdded(t, form.plain(s, chart), s.succeeded(form.transform(s, chart, addInfraToHook)).stdout, "migrate", "smoke")
	})
}

// This is a trap of the hosts that the manual warns of. If it goes away, so should the warning.
func TestKustomizeSkipsExecFunctionsSilentlyWithoutEnableExec(t *testing.T) {
	for _, form := range []kustomizeForm{legacyPlugin, kubectlPlugin} {
		t.Run(form.program, func(t *testing.T) {
			s := withShop(newSandbox(t))
			form.exec = true
			built := s.succeeded(form.transform(s, shopResources, addInfra))
			if built.stderr != "" || built.stdout != form.plain(s, shopResources) {
				t.Errorf("want the unchanged objects and no message:\n%s", built)
			}
		})
	}
}

func TestSetupKustomizeUsesThePluginHome(t *testing.T) {
	for _, variable := range []string{"KUSTOMIZE_PLUGIN_HOME", "XDG_CONFIG_HOME"} {
		t.Run(variable, func(t *testing.T) {
			s := withShop(newSandbox(t))
			s.setenv(variable, filepath.Join(s.home, "else where"))
			s.succeed("tolerate", "setup", "kustomize")
			s.succeed("tolerate", "setup", "kustomize")
			if _, err := os.Stat(filepath.Join(s.home, ".config")); err == nil {
				t.Errorf("setup wrote to ~/.config although %s is set", variable)
			}
			built := s.succeeded(kubectlPlugin.transform(s, shopResources, addInfra))
			checkInfraAdded(t, kubectlPlugin.plain(s, shopResources), built.stdout, shopWorkloads...)
		})
	}
}
