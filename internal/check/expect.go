package check

import (
	"slices"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/placement"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/workload"
)

// Expectation says where a workload must be able to run.
type Expectation struct {
	// Nodes picks them, and Text is how it was written.
	Nodes nodeselect.Conditions
	Text  string
	// OnAll is set if it must run on each of them, and not if it may run on no others.
	OnAll bool
}

// Expects reports whether expectations apply to a subject. They do not to what has its node, or no pods, or an owner that stands for it.
func (in *Input) Expects(subject int) bool {
	return in.Owners[subject] == subject && in.Subjects[subject].Workload.Pod.State == workload.Planned && !in.effective[subject].Unused
}

// Hold returns the findings of an expectation of one subject. The result must have a cluster.
func (r *Result) Hold(subject int, e Expectation) []Finding {
	t := r.trial(subject)
	definition := Definitions[slices.Index(IDs(), UnexpectedPlacement)]
	return convert(definition.ofExpectation(t, e), func(f fault) Finding {
		finding := t.finding(definition, f)
		t.spareLastNode(&finding.Fix, t.effective(), Fix{})
		return finding
	})
}

func unexpected(t trial, e Expectation) []fault {
	expected := "it must run only on " + terminal.Safe(e.Text)
	if e.OnAll {
		expected = "it must run on all of " + terminal.Safe(e.Text)
	}
	b := t.result.breachOf(e, t.fit)
	switch {
	case b.noSuchNode:
		return found(expected+", but there is no such node", Fix{advice: "mend the selector, or give the nodes or the NodePool that it is for"})
	case t.fit == nil:
		return []fault{{message: expected + ", but where it can run is not known", unsure: true,
			fix: Fix{advice: "give it a valid list of its own, with a rule that names its `fieldPath`; or `exclude` it from the expectation"}}}
	case !e.OnAll && !t.fit.Anywhere():
		return []fault{{message: expected + ", but it can run on no node", unsure: t.pod.Unsure || t.fit.RestsOnProfile(), fix: Fix{advice: "let it onto those nodes, with `runOn` for example"}}}
	}
	fix := Fix{conditions: e.Nodes}
	verb := ", but it can run on "
	switch {
	case e.OnAll:
		fix, verb = Fix{advice: "tolerate the taints of those nodes, and `unpin` what keeps it off them; `tolerate explain` has the reasons"}, ", but it is kept off "
	case !t.Workload.Row.BuiltIn || !t.mayNarrow(e.Nodes):
		fix = Fix{advice: "keep it to those nodes, with `runOn` for example"}
	}
	switch {
	case b.certain != "":
		return found(expected+verb+b.certain, fix)
	case b.doubtful != "":
		return []fault{{message: expected + ", but that rests on what cannot be seen here, for " + b.doubtful, fix: fix, unsure: true}}
	}
	return nil
}

// expectationOn is an expectation of the pods with one fit, which may be nil.
type expectationOn struct {
	text  string
	onAll bool
	fit   *placement.Fit
}

// breach describes the sites on which an expectation fails, and those on which it may.
type breach struct {
	noSuchNode        bool
	certain, doubtful string
}

func (r *Result) breachOf(e Expectation, fit *placement.Fit) *breach {
	key := expectationOn{e.Text, e.OnAll, fit}
	switch {
	case r.ofExpectation[key] != nil:
	case fit == nil:
		r.ofExpectation[key] = &breach{noSuchNode: !slices.ContainsFunc(r.cluster.Sites, func(site *placement.Site) bool { return site.Has(e.Nodes) })}
	default:
		certain, doubtful := e.breaches(fit)
		r.ofExpectation[key] = &breach{r.breachOf(e, nil).noSuchNode, describeSites(certain), describeSites(doubtful)}
	}
	return r.ofExpectation[key]
}

// breaches returns the sites on which the expectation fails, and those on which it may.
func (e Expectation) breaches(fit *placement.Fit) (certain, doubtful []*placement.Site) {
	// Fargate's nodes take no pod but their own, so they count only where it picks no others.
	picksOthers := e.OnAll && slices.ContainsFunc(fit.Cluster.Sites, func(site *placement.Site) bool { return !site.IsFargate() && site.Has(e.Nodes) })
	for site, standing := range fit.Standings {
		// concerned is whether the expectation says anything of the site, and broken whether it fails there.
		var concerned, broken bool
		switch {
		case !e.OnAll && !standing.Fits() && !standing.Uncertain:
		case picksOthers && site.IsFargate():
		case e.OnAll:
			concerned = site.Has(e.Nodes)
			broken = !standing.Fits() || site.Space != nil && !site.Space.All(fit.Picks(), e.Nodes)
		case site.Space != nil:
			concerned, broken = !site.Space.Only(fit.Picks(), e.Nodes), standing.Fits()
		default:
			concerned, broken = !site.Has(e.Nodes), standing.Fits()
		}
		switch {
		case concerned && standing.Uncertain:
			doubtful = append(doubtful, site)
		case concerned && broken:
			certain = append(certain, site)
		}
	}
	return certain, doubtful
}
