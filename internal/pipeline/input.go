package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/files"
	"github.com/tolerate-fn/tolerate/internal/host"
	"github.com/tolerate-fn/tolerate/internal/manifest"
	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// mostNames bounds the files that one warning names.
const mostNames = 10

// input is a run's files, and what their directories say of them.
type input struct {
	files []*manifest.File
	// templates holds the charts' folders of templates, which were not read.
	templates []string
	patches   *files.Patches
	// isPatch holds the files that a kustomization names as patches.
	isPatch map[string]bool
	// broken names the kustomizations that cannot be read. It waits to be reported with the faults of the other files.
	broken error
}

func (r Request) load() (input, error) {
	paceCollector()
	read, err := files.ReadManifests(r.Paths, r.Stdin)
	if err != nil {
		return input{}, err
	}
	in := input{templates: read.Templates, isPatch: map[string]bool{}}
	in.patches, in.broken = read.FindPatches()
	for _, file := range read.Inputs {
		if file.Name != files.Stdin && in.patches.Has(file.Name) {
			in.isPatch[file.Name] = true
		}
	}
	in.files, err = manifest.Each(read.Inputs, func(file files.Input) (*manifest.File, error) {
		return manifest.Open(file.Name, file.Data, file.Origin), nil
	})
	return in, err
}

// Empty reports whether the input has no documents.
func (in *input) Empty() bool {
	return !slices.ContainsFunc(in.files, func(file *manifest.File) bool { return !file.Empty() })
}

// manifests leaves out the files that Scan has passed over.
func (in *input) manifests() []*manifest.File {
	return slices.DeleteFunc(slices.Clone(in.files), func(file *manifest.File) bool { return file.PassedOver() })
}

// explainScan completes the error of a Scan, which may be nil.
func (r *Run) explainScan(err error) error {
	fault, inText := errors.AsType[*manifest.Error](err)
	switch {
	case inText && fault.NoObject && r.templates != nil:
		err = fmt.Errorf("%s: a chart's templates are no manifests yet, and the input has no others; render the chart, as in `helm template CHART | tolerate ...`",
			listed(r.templates))
	case inText && r.Caller.Helm4:
		err = host.ExplainInHelm4(fault)
	}
	return errors.Join(r.broken, err)
}

// warnings says what of the input Scan has not read, or the rules cannot reach.
func (in *input) warnings() []transform.Warning {
	var all []transform.Warning
	var withoutObjects, namedPatches, unreached []string
	templates := slices.Clone(in.templates)
	for _, patch := range in.patches.Inline {
		if mentionsScheduling(patch.Data) {
			unreached = append(unreached, patch.Name)
		}
	}
	for _, file := range in.files {
		for _, remark := range file.Remarks() {
			all = append(all, transform.Warning{Message: remark.Error()})
		}
		switch patch := in.isPatch[file.Name]; {
		case file.Status == manifest.Template:
			templates = append(templates, file.Name)
		case patch && file.Status != manifest.Read && mentionsScheduling(file.Original()):
			unreached = append(unreached, file.Name)
		case file.Status == manifest.NoObjects:
			withoutObjects = append(withoutObjects, file.Name)
		case patch && file.Origin == manifest.Named:
			namedPatches = append(namedPatches, file.Name)
		}
	}
	say := func(message string, names []string) {
		if names != nil {
			all = append(all, transform.Warning{Message: message + ": " + listed(slices.Compact(names))})
		}
	}
	say("a chart's templates are skipped; to reach their pods, pipe in the output of `helm template`", templates)
	say("a file without a Kubernetes object is left as it is", withoutObjects)
	say("a kustomize patch gets no field that it lacks, since that would replace its base's", namedPatches)
	say("an inline or JSON patch sets tolerations or nodes, which rules and checks do not reach; to judge the result, pipe in the output of `kustomize build`", unreached)
	for _, err := range in.patches.Unknown {
		all = append(all, transform.Warning{Message: err.Error()})
	}
	return all
}

func mentionsScheduling(patch []byte) bool {
	return slices.ContainsFunc([]string{"tolerations", "nodeSelector", "nodeAffinity"}, func(field string) bool { return bytes.Contains(patch, []byte(field)) })
}

func listed(names []string) string { return terminal.Safe(terminal.Abridge(names, mostNames, ", ")) }
