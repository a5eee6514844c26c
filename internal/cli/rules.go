package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/files"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// ruleFlags is the flags of every command that runs rules.
type ruleFlags struct {
	configs    []string
	namespaces []string
	// rule holds the flags that make one rule, by their long names.
	rule map[string]*[]string
}

func (f *ruleFlags) bind(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.configs, "config", "c", nil, "rules `FILE`; repeat it to layer files")
	complete(command, "config", cobra.FixedCompletions(manifestExtensions(), cobra.ShellCompDirectiveFilterFileExt))
	f.rule = map[string]*[]string{}
	for _, flag := range []struct {
		name, short, usage string
		choices            []string
	}{
		{name: "add", usage: "merge in an `ENTRY`: key=value:Effect, or one line of YAML; repeatable"},
		{name: "remove", usage: "drop the tolerations that fit an `ENTRY`; repeatable"},
		{name: "replace", usage: "replace the list with an `ENTRY`, or with [] to empty it; repeatable"},
		{name: "default", usage: "put an `ENTRY` where the list is absent or empty; repeatable"},
		{name: "kind", usage: "only for workloads of this `KIND`; repeatable", choices: workload.BuiltInKinds()},
		{name: "name", usage: "only for workloads whose whole name matches a `REGEXP`"},
		{name: "hook", usage: "only for hooks of an `EVENT`, or any, or none; repeatable", choices: workload.HookChoices()},
		{name: "selector", short: "l", usage: "only for workloads whose labels fit a `SELECTOR`"},
		{name: "if-no-match", usage: "`RESPONSE` if the flags pick nothing: ignore, warn or fail", choices: []string{"ignore", "warn", "fail"}},
	} {
		f.rule[flag.name] = flags.StringArrayP(flag.name, flag.short, nil, flag.usage)
		complete(command, flag.name, cobra.FixedCompletions(flag.choices, cobra.ShellCompDirectiveNoFileComp))
	}
	flags.StringArrayVarP(&f.namespaces, "namespace", "n", nil, "`NAMESPACE` of objects that name none; only selectors read it")
	complete(command, "namespace", cobra.NoFileCompletions)
}

func complete(command *cobra.Command, flag string, completion cobra.CompletionFunc) {
	// It fails only for a flag that was not defined, which the tests would show.
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, completion))
}

func manifestExtensions() []string { return []string{"yaml", "yml", "json"} }

// namespace returns the last one given, as Helm and kubectl do.
func (f *ruleFlags) namespace() (string, error) {
	if len(f.namespaces) == 0 {
		return "", nil
	}
	namespace := f.namespaces[len(f.namespaces)-1]
	if strings.TrimSpace(namespace) != namespace || namespace == "" {
		return "", fmt.Errorf("--namespace: %q is not a namespace, and may be an unset variable; give it a name, or leave it out", namespace)
	}
	return namespace, nil
}

// sources returns the rules files, and then the rule that the flags make.
func (a *app) sources(f *ruleFlags) ([]functionconfig.Source, error) {
	var sources []functionconfig.Source
	var errs []error
	for i, path := range f.configs {
		data, err := readRules(path)
		source := functionconfig.File(path, data)
		if a.legacyPlugin && i == 0 {
			// The file is kustomize's temporary copy, whose name and lines the user has never seen.
			if documents, err := yamlnode.ParseAll(data); err == nil && len(documents) == 1 {
				source = functionconfig.FunctionConfig(documents[0])
			}
		}
		sources, errs = append(sources, source), append(errs, err)
	}
	values := map[string][]string{}
	for name, given := range f.rule {
		values[name] = *given
	}
	return append(sources, functionconfig.Flags(values)), errors.Join(errs...)
}

func readRules(path string) ([]byte, error) {
	data, err := files.ReadRules(path)
	if err != nil && strings.HasPrefix(path, " ") {
		return nil, fmt.Errorf("--config: the path %q starts with a space; each --post-renderer-args is one word, so write --post-renderer-args=--config=%s",
			path, strings.TrimSpace(path))
	}
	return data, err
}
