//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The same release, in each form that a user has it in, must compare as equal to every other.
func TestImpactAgainstAnInstalledRelease(t *testing.T) {
	forEachHelm(t, []string{"helm3", "helm42"}, func(t *testing.T, version string) {
		r := installAddon(t, version)
		r.checkBound(nodesByApp{"controller": {appsNode, appsNode}, "agent": {appsNode}, "logs": {appsNode, windowsNode}})
		s := r.c.sandbox().useHelm(version)
		takeDump(s, r.namespace)
		s.write("dump.json", s.succeed("kubectl", "get", "all", "--namespace", r.namespace, "-o", "json").stdout)
		s.write("installed.txt", s.succeed("helm", "get", "all", "addon", "--namespace", r.namespace).stdout)
		s.write("rendered.yaml", s.succeed("helm", "template", "addon", repoPath(addonChart)).stdout)
		s.succeed("helm", "template", "addon", repoPath(addonChart), "--output-dir", "rendered")
		common := []string{"--nodes", "nodes.yaml", "--namespace", r.namespace}
		forms := []string{"dump.yaml", "dump.json", "installed.txt", "rendered.yaml", "rendered"}
		for _, base := range forms {
			for _, input := range forms {
				if report := impactOf(s, 0, append(common, "--base", base, input)...); len(report.Changes)+len(report.Warnings) > 0 || report.Unchanged < 5 {
					t.Errorf("from %s to %s: %+v", base, input, report)
				}
			}
		}

		want := map[string]string{
			"controller": "narrowed", "webhook": "narrowed", "metrics": "narrowed", "migrate": "narrowed", "verify": "narrowed", "agent": "widened", "logs": "widened",
		}
		for _, base := range forms {
			got := map[string]string{}
			for _, change := range impactOf(s, 0, append(common, "-c", repoPath("examples", "system-pool", "rules.yaml"), "--base", base, "rendered.yaml")...).Changes {
				got[change.Name] = change.Outcome
				if !slices.Equal(change.Gained, []string{systemNode}) {
					t.Errorf("from %s, %s gains %v", base, change.Name, change.Gained)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the outcomes from %s (-want +got):\n%s", base, diff)
			}
		}
	})
}

// writeOrganisation writes a file whose rule adds the infra toleration, but only once a file that includes it has redefined its set.
func writeOrganisation(s *sandbox) {
	s.t.Helper()
	s.write("org/org.yaml", rulesWith("include: [sets.yaml]", "rules: [{add: {set: extra}}]"))
	s.write("org/sets.yaml", rulesWith("sets: {extra: [overridden]}"))
}

const extraIsInfra = "sets: {extra: ['" + infraTaint + "']}"

func TestIncludeUnderHelm(t *testing.T) {
	forEachHelm(t, helmVersions, func(t *testing.T, version string) {
		s, plain := shopUnderHelm(t, version)
		writeOrganisation(s)
		render := postRendered(templateShop, "--config=clusters/eu.yaml")
		reached := shopWorkloads
		if version == "helm3" {
			reached = slices.DeleteFunc(slices.Clone(reached), func(name string) bool { return name == "migrate" || name == "smoke" })
		}
		s.write("clusters/eu.yaml", rulesWith("include: [../org/org.yaml]", extraIsInfra))
		checkInfraAdded(t, plain, s.succeed("helm", render...).stdout, reached...)
		s.write("clusters/eu.yaml", rulesWith("include: [../org/gone.yaml]"))
		checkNoManifest(s, s.run("helm", render...), "clusters/eu.yaml includes org/gone.yaml")
	})
}

func TestIncludeUnderKustomize(t *testing.T) {
	forEachKustomizeForm(t, func(t *testing.T, s *sandbox, form kustomizeForm) {
		writeOrganisation(s)
		built := s.succeeded(form.transform(s, shopResources, "include: [org/org.yaml]", extraIsInfra))
		checkInfraAdded(t, form.plain(s, shopResources), built.stdout, shopWorkloads...)

		// kustomize starts a function in the kustomization's directory, wherever it is run itself.
		s.write("overlay/rules.yaml", form.rules("include: [../org/org.yaml]", extraIsInfra))
		s.write("overlay/kustomization.yaml", "resources: [all.yaml]\n"+useRules)
		s.write("overlay/all.yaml", form.plain(s, shopResources))
		checkInfraAdded(t, s.read("overlay/all.yaml"), s.succeed(form.program, append(slices.Clone(form.args), "overlay")...).stdout, shopWorkloads...)

		checkNoManifest(s, form.transform(s, shopResources, "include: [org/gone.yaml]"), "includes org/gone.yaml")
	})
}

// kpt starts a function where it is run itself, and not in the package.
func TestIncludeUnderKpt(t *testing.T) {
	p := newKptPackage(t, asMutator, "include: [org/org.yaml]", extraIsInfra)
	if ran := p.render(); ran.status == 0 || !strings.Contains(ran.stdout+ran.stderr, "includes org/org.yaml") {
		t.Errorf("want a failure that names the missing file:\n%s", ran)
	}
	p.checkSameAs(p.original)
	writeOrganisation(p.sandbox)
	p.succeeded(p.render())
	p.checkInfraAddedTo(shopWorkloads...)
}
