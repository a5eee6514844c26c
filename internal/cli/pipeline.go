package cli

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/host"
	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

var errNoRules = errors.New("there is no rule to apply; give a rules file with -c FILE, a flag such as --add KEY=VALUE:EFFECT, " +
	"or a functionConfig; see `tolerate --help`")

// outcome is one parsed document. If no list changes, edited is original.
type outcome struct {
	source           *manifest.Document
	planned          *transform.Document
	original, edited *yaml.Node
}

// job is what a command wants of the pipeline.
type job struct {
	options transform.Options
	// onEdit, if set, gets each parsed document. It is called concurrently,
	// and before the run is known to succeed. A job that has it needs rules.
	onEdit func(outcome) error
}

// pipeline takes the input from documents to planned lists and edited nodes.
type pipeline struct {
	job
	input
	transformer *transform.Transformer
	// hiddenInput is set where the input is Helm's own stream, whose lines nobody can open.
	hiddenInput bool
	// checks is set if the rules have a spec.check.
	checks bool
}

// plan runs any rules and edits nothing. After a failed gate it returns both the
// plan and an error that wraps transform.ErrGate.
func (a *app) plan(flags *ruleFlags, args []string, options transform.Options) (*transform.Plan, error) {
	p, err := a.newPipeline(flags, args, job{options: options})
	if err != nil {
		return nil, err
	}
	if p.documents() == 0 {
		a.warn([]transform.Warning{{Message: "the input is empty; if it comes from a pipe, did the command before it fail?"}})
	}
	return p.run()
}

func (a *app) newPipeline(flags *ruleFlags, args []string, j job) (*pipeline, error) {
	sources, err := a.sources(flags)
	if err != nil {
		return nil, err
	}
	p := &pipeline{job: j, hiddenInput: a.postRenderer}
	if p.options.Namespace, err = flags.namespace(); err != nil {
		return nil, err
	}
	if p.input, err = a.readInput(args); err != nil {
		return nil, err
	}
	if p.list != nil {
		sources = slices.Insert(sources, 0, p.list.Rules())
	}
	config, err := functionconfig.Parse(sources...)
	if err != nil {
		return nil, err
	}
	if p.checks = len(config.Checks) > 0; j.onEdit != nil && len(config.Rules) == 0 && !p.checks {
		return nil, errNoRules
	}
	p.options.HooksWithheld = !a.helm4 && p.list == nil && readsStdin(args) && host.HooksWithheld(p.files)
	p.transformer, err = transform.New(config, p.options)
	return p, err
}

// run holds a document's nodes only while it works on that document. Where
// lists depend on each other, that costs a second parse.
func (p *pipeline) run() (*transform.Plan, error) {
	paceCollector(p.input, p.onEdit != nil && !p.options.Findings && !p.checks)
	planned := make([]*transform.Document, p.documents())
	needs := func(d *manifest.Document, apiVersion, kind string) bool {
		return p.transformer.Needs(apiVersion, kind, d.Contains)
	}
	err := p.scan(needs, func(d *manifest.Document, root *yaml.Node) error {
		if p.list == nil && host.IsResourceList(root) && !yamlnode.IsNull(yamlnode.Get(root, "functionConfig")) {
			return fmt.Errorf("%s:%d: a ResourceList with a functionConfig must be the only input; run it by itself", d.FileName(), d.Line())
		}
		origin := transform.Origin{File: d.FileName(), Template: d.Template()}
		if p.hiddenInput {
			origin.File = ""
		}
		document, err := p.transformer.Read(root, origin)
		if err != nil {
			return err
		}
		planned[d.Index()] = document
		return p.apply(d, document, root)
	})
	if err != nil {
		return nil, err
	}
	read := slices.DeleteFunc(slices.Clone(planned), func(d *transform.Document) bool { return d == nil })
	// The rules decide whether documents are ready before the plan, so all are or none is.
	applied := len(read) == 0 || read[0].Ready()
	plan, err := p.transformer.Plan(read)
	if err != nil || p.onEdit == nil || applied {
		return plan, err
	}
	pending := func(d *manifest.Document, _, _ string) bool { return planned[d.Index()] != nil }
	err = p.scan(pending, func(d *manifest.Document, root *yaml.Node) error {
		if planned[d.Index()] == nil {
			return nil
		}
		return p.apply(d, planned[d.Index()], root)
	})
	if err != nil {
		return nil, err
	}
	return plan, nil
}

// scan is manifest.Scan, except that a ResourceList has been parsed already.
func (p *pipeline) scan(wants func(*manifest.Document, string, string) bool, visit func(*manifest.Document, *yaml.Node) error) error {
	if p.list != nil {
		return visit(p.list.Document, p.list.Root)
	}
	return manifest.Scan(p.files, wants, visit)
}

func (p *pipeline) apply(source *manifest.Document, planned *transform.Document, root *yaml.Node) error {
	if p.onEdit == nil || !planned.Ready() {
		return nil
	}
	edited, err := planned.Apply(root)
	if err != nil {
		return err
	}
	// A ResourceList's results describe each change, so its workloads are needed again.
	if p.list == nil {
		defer planned.Release()
	}
	return p.onEdit(outcome{source, planned, root, edited})
}
