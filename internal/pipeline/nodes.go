package pipeline

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/files"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// giveNodes lets the rules read nodes, and puts those of the command line in the place of each spec.check's.
// A command that only inspects leaves alone a check that asks for no nodes.
func (r *Run) giveNodes() {
	r.Options.ReadNodes = func(paths []string) ([]transform.File, error) {
		inputs, err := files.ReadManifests(paths, r.Stdin)
		read := make([]transform.File, len(inputs))
		for i, input := range inputs {
			read[i] = transform.File{Name: input.Name, Data: input.Data}
		}
		return read, r.explainUnreadable(err)
	}
	for i := range r.config.Checks {
		if check := &r.config.Checks[i]; r.Options.NodeFiles != nil && (r.GateOnNodes || check.Nodes != nil) {
			check.Nodes = r.Options.NodeFiles
		}
	}
}

// rulesReader opens the files that spec.include names.
func (r *Run) rulesReader() functionconfig.Reader {
	return functionconfig.Reader{Identify: files.Identity, Read: func(path string) ([]byte, error) {
		data, err := files.ReadRules(path)
		return data, r.explainUnreadable(err)
	}}
}

// explainUnreadable adds what is special about the files that a function names.
func (r *Run) explainUnreadable(err error) error {
	if r.list == nil || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fmt.Errorf("%w. A function's paths start from its host's working directory, and one in a container cannot read files at all; run it as an exec function", err)
}

// Gated reports whether the rules have a spec.check.
func (r *Run) Gated() bool { return len(r.config.Checks) > 0 }
