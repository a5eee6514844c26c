//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// A kptPackage is the shop's files, in several folders and two styles of indentation, as a package.
type kptPackage struct {
	*sandbox
	original string
}

func newKptPackage(t *testing.T, pipeline string, spec ...string) kptPackage {
	t.Helper()
	p := kptPackage{sandbox: newSandbox(t)}
	for _, file := range shopFiles {
		p.write("pkg/"+file, p.read(repoPath(shopChart, file)))
	}
	p.write("pkg/Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: pkg\npipeline: {"+pipeline+"}\n")
	p.write("pkg/rules.yaml", rulesWith(spec...))
	p.original = p.manifests()
	return p
}

const (
	asMutator   = "mutators: [{exec: tolerate, configPath: rules.yaml}]"
	asValidator = "validators: [{exec: tolerate, configPath: rules.yaml}]"
)

// manifests returns the files as they are on disk, each under its name.
func (p kptPackage) manifests() string {
	p.t.Helper()
	var all strings.Builder
	for _, file := range shopFiles {
		all.WriteString("---\n# " + file + "\n" + p.read("pkg/"+file))
	}
	return all.String()
}

func (p kptPackage) render() outcome {
	p.t.Helper()
	return p.run("kpt", "fn", "render", "pkg", "--allow-exec", "--results-dir", "results")
}

func (p kptPackage) eval(args ...string) outcome {
	p.t.Helper()
	return p.run("kpt", append([]string{"fn", "eval", "pkg", "--exec", "tolerate", "--results-dir", "results"}, args...)...)
}

// checkInfraAddedTo also shows that kpt's internal annotations survived: kpt needs them to put each
// object back in its file, in its place, with its indentation.
func (p kptPackage) checkInfraAddedTo(names ...string) {
	p.t.Helper()
	checkInfraAdded(p.t, p.original, p.manifests(), names...)
	checkLinesKept(p.t, p.original, p.manifests())
}

func (p kptPackage) checkSameAs(want string) {
	p.t.Helper()
	if diff := cmp.Diff(want, p.manifests()); diff != "" {
		p.t.Errorf("the files changed (-want +got):\n%s", diff)
	}
}

type kptResult struct {
	Message, Severity string
	ResourceRef       struct{ APIVersion, Kind, Name string }
	Field, File       struct{ Path string }
}

// results returns what kpt recorded of the last run's results of one severity.
func (p kptPackage) results(severity string) []kptResult {
	p.t.Helper()
	var list struct {
		Items []struct{ Results []kptResult }
	}
	must(p.t, yaml.Unmarshal([]byte(p.read("results/results.yaml")), &list))
	var found []kptResult
	for _, function := range list.Items {
		found = append(found, function.Results...)
	}
	return slices.DeleteFunc(found, func(r kptResult) bool { return r.Severity != severity })
}

// checkResultForEachWorkload requires one result for each workload, which points at its list.
func (p kptPackage) checkResultForEachWorkload(severity, phrase string) {
	p.t.Helper()
	var got []string
	for _, r := range p.results(severity) {
		checkMentions(p.t, r.Message, phrase)
		got = append(got, strings.Join([]string{r.File.Path, r.ResourceRef.APIVersion, r.ResourceRef.Kind, r.ResourceRef.Name, r.Field.Path}, " "))
	}
	slices.Sort(got)
	want := []string{
		"charts/cache/templates/cache.yaml apps/v1 StatefulSet cache spec.template.spec.tolerations",
		"templates/migrate.yaml batch/v1 Job migrate spec.template.spec.tolerations",
		"templates/smoke.yaml v1 Pod smoke spec.tolerations",
		"templates/web.yaml apps/v1 Deployment web spec.template.spec.tolerations",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		p.t.Errorf("results of severity %s (-want +got):\n%s", severity, diff)
	}
}

func TestKptRenderRewritesOnceAndReports(t *testing.T) {
	p := newKptPackage(t, asMutator, addInfra)
	p.succeeded(p.render())
	p.checkInfraAddedTo(shopWorkloads...)
	p.checkResultForEachWorkload("info", "infra")
	if got := p.read("pkg/rules.yaml"); got != rulesWith(addInfra) {
		t.Errorf("the rules file changed:\n%s", got)
	}

	rendered := p.manifests()
	p.succeeded(p.render())
	p.checkSameAs(rendered)
	if changes := p.results("info"); len(changes) > 0 {
		t.Errorf("the second render reports changes: %+v", changes)
	}
}

func TestKptTakesRulesInEveryForm(t *testing.T) {
	tests := []struct {
		name, pipeline string
		evalArgs       []string
	}{
		{name: "render with configMap", pipeline: `mutators: [{exec: tolerate, configMap: {kind: Job, add: "` + infraTaint + `"}}]`},
		{name: "render with flags", pipeline: `mutators: [{exec: "tolerate --kind Job --add ` + infraTaint + `"}]`},
		{name: "render with kpt's selectors", pipeline: `mutators: [{exec: tolerate, configMap: {add: "` + infraTaint + `"}, selectors: [{kind: Job}]}]`},
		{name: "eval with a file", evalArgs: []string{"--fn-config", "pkg/rules.yaml"}},
		{name: "eval with arguments", evalArgs: []string{"--", "hook=pre-upgrade", "add=" + infraTaint}},
		{name: "eval with flags", evalArgs: []string{"--exec", "tolerate -c pkg/rules.yaml"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			p := newKptPackage(t, test.pipeline, `rules: [{match: {kind: Job}, add: ["`+infraTaint+`"]}]`)
			if test.evalArgs == nil {
				p.succeeded(p.render())
			} else {
				p.succeeded(p.eval(test.evalArgs...))
			}
			p.checkInfraAddedTo("migrate")
			if changes := p.results("info"); len(changes) != 1 || changes[0].ResourceRef.Name != "migrate" {
				t.Errorf("want one result, about migrate, got %+v", changes)
			}
		})
	}
}

func TestKptShowsWarnings(t *testing.T) {
	p := newKptPackage(t, asMutator, matchesNothing)
	checkMentions(t, p.succeeded(p.render()).stderr, "stale rule")
	p.checkSameAs(p.original)
	if warnings := p.results("warning"); len(warnings) != 1 || !strings.Contains(warnings[0].Message, "stale rule") {
		t.Errorf("want one warning, about the stale rule, got %+v", warnings)
	}
}

func TestKptFailureLeavesTheFiles(t *testing.T) {
	addThenFail := `rules: [{add: [a]}, {name: stale rule, match: {name: gone}, ifNoMatch: fail, add: [b]}]`
	for message, spec := range map[string]string{"Exists-crds": badOperator, "stale rule": addThenFail} {
		t.Run(message, func(t *testing.T) {
			p := newKptPackage(t, asMutator, spec)
			p.refused(p.render(), message)
			p.checkSameAs(p.original)
			p.refused(p.eval("--fn-config", "pkg/rules.yaml"), message)
			p.checkSameAs(p.original)
		})
	}
}

func TestSpecCheckIsAKptValidator(t *testing.T) {
	p := newKptPackage(t, asValidator, checkInfra)
	p.refused(p.render(), "unschedulable")
	p.checkResultForEachWorkload("error", "infra")
	p.checkSameAs(p.original)

	p = newKptPackage(t, `mutators: [{exec: "tolerate --add `+infraTaint+`"}], `+asValidator, checkInfra)
	p.succeeded(p.render())
	p.checkInfraAddedTo(shopWorkloads...)
}
