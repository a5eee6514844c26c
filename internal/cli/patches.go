package cli

import (
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tolerate-fn/tolerate/internal/patches"
)

func (a *app) patchesCommand() *cobra.Command {
	var flags ruleFlags
	command := &cobra.Command{
		Use:   "patches [flags] [FILE|DIR...]",
		Short: "Print the changes as kustomize patches, for Flux",
		Long: `patches prints what the rules change as kustomize's "patches", one for each
object. They go under a Flux HelmRelease's spec.postRenderers[].kustomize, or
into a kustomization.yaml.

Each patch tests the list that it replaces, so it fails once a newer chart has
changed that list. Render with the release's own name, namespace and values:
kustomize is silent about a target that fits nothing.`,
		Example:           `  helm template shop ./chart -n shop | tolerate patches -n shop -c rules.yaml`,
		ValidArgsFunction: cobra.FixedCompletions(manifestExtensions(), cobra.ShellCompDirectiveFilterFileExt),
		RunE: a.needingInput(func(_ *cobra.Command, args []string) error {
			return a.printPatches(&flags, args)
		}),
	}
	flags.bind(command)
	return command
}

func (a *app) printPatches(flags *ruleFlags, args []string) error {
	var lock sync.Mutex
	byDocument := map[int][]patches.Object{}
	p, err := a.newPipeline(flags, args, job{onEdit: func(o outcome) error {
		objects, err := patches.Read(o.source.FileName(), o.original, o.edited, o.planned.Workloads())
		lock.Lock()
		defer lock.Unlock()
		byDocument[o.source.Index()] = objects
		return err
	}})
	if err != nil {
		return err
	}
	plan, err := p.run()
	if plan != nil {
		a.warn(plan.Warnings)
	}
	if err != nil {
		return err
	}
	var objects []patches.Object
	for _, index := range slices.Sorted(maps.Keys(byDocument)) {
		objects = append(objects, byDocument[index]...)
	}
	text, err := patches.Write(objects)
	if err != nil {
		return err
	}
	_, err = a.stdout.Write(text)
	return outputError(err)
}
