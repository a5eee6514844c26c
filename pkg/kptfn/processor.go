// Package kptfn runs tolerate as a processor of the kpt functions SDK.
//
// The SDK's own reader and writer encode every item afresh. Only the tolerate
// command keeps the other bytes of a ResourceList as they were.
package kptfn

import (
	"errors"

	"github.com/kptdev/krm-functions-sdk/go/fn"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// Processor applies the rules in a ResourceList's functionConfig to its items.
type Processor struct {
	Options transform.Options
	// Reader opens the files that the rules include.
	Reader functionconfig.Reader
}

var _ fn.ResourceListProcessor = Processor{}

// Process appends its results to the list's. If it fails it changes no item: a
// failed gate returns false, and bad input or rules return an error as well.
func (p Processor) Process(list *fn.ResourceList) (bool, error) {
	plan, err := p.transform(list)
	if plan != nil {
		list.Results = append(list.Results, ResultsAfter(list.Results, plan)...)
	}
	switch {
	case err == nil:
		return true, nil
	case errors.Is(err, transform.ErrGate):
		return false, nil
	}
	list.Results.ErrorE(err)
	return false, err
}

func (p Processor) transform(list *fn.ResourceList) (*transform.Plan, error) {
	var rules *yaml.Node
	if list.FunctionConfig != nil {
		rules = list.FunctionConfig.CopyToResourceNode().YNode()
	}
	config, err := p.Reader.Parse(functionconfig.FunctionConfig(rules))
	if err != nil {
		return nil, err
	}
	if config.Rules == nil && len(config.Checks) == 0 {
		return nil, errors.New("the functionConfig has no rule and no check; give it spec.rules or spec.check")
	}
	transformer, err := transform.New(config, p.Options)
	if err != nil {
		return nil, err
	}
	nodes := make([]*yaml.RNode, len(list.Items))
	for i, item := range list.Items {
		nodes[i] = item.CopyToResourceNode()
	}
	edited, plan, err := transformer.Transform(nodes)
	for i, node := range edited {
		if node != nodes[i] {
			list.Items[i] = fn.MoveToKubeObject(node)
		}
	}
	return plan, err
}
