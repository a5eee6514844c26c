package pipeline

import (
	"errors"

	"github.com/tolerate-fn/tolerate/functionconfig"
)

// Rules reads the rules alone, for a command that takes no manifests.
func (r Request) Rules() (*functionconfig.Config, error) {
	sources, err := r.readRules()
	if err != nil {
		return nil, err
	}
	config, err := (&Run{Request: r}).rulesReader().Parse(sources...)
	if err == nil && config.Rules == nil {
		return nil, errors.New("there is no rule to export; give a rules file with -c FILE, or a flag such as --add KEY=VALUE:EFFECT")
	}
	return config, err
}
