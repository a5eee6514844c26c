package transform

import (
	"fmt"
	"slices"

	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// outcome is what the rules make of one list.
type outcome struct {
	after []toleration.Entry
	steps []step
	// heldBack holds the rules that would have created the list, were that safe.
	heldBack []*rule
}

type step struct {
	rule  *rule
	after []toleration.Entry
}

// settle gives the documents their outcomes, and runs the rules once more on
// those to see whether they would stay.
func (t *Transformer) settle(documents []*Document) error {
	subjects := subjectsOf(documents)
	first, err := t.run(subjects, func(s *subject) []toleration.Entry { return s.List })
	if err != nil {
		return err
	}
	for i, s := range subjects {
		s.outcome = first[i]
	}
	if slices.ContainsFunc(subjects, (*subject).changed) {
		second, err := t.run(subjects, func(s *subject) []toleration.Entry { return toleration.AsInput(s.after) })
		for i, s := range subjects {
			s.unsettled = err != nil && s.changed() || err == nil && !toleration.SameList(s.after, second[i].after)
		}
	}
	for _, document := range documents {
		document.ready = true
	}
	return nil
}

// run takes each rule in turn over all subjects, starting from the given lists.
func (t *Transformer) run(subjects []*subject, input func(*subject) []toleration.Entry) ([]outcome, error) {
	p := pass{subjects: subjects, outcomes: make([]outcome, len(subjects)), picked: make([]bool, len(subjects))}
	p.hooksWithheld = t.options.HooksWithheld
	for i, s := range subjects {
		p.outcomes[i].after = input(s)
	}
	for i := range t.rules {
		p.rule, p.copied = &t.rules[i], nil
		if err := p.pick(); err != nil {
			return nil, err
		}
		if err := p.edit(); err != nil {
			return nil, err
		}
	}
	for i, s := range subjects {
		p.outcomes[i].finish(input(s))
	}
	return p.outcomes, nil
}

func (o *outcome) finish(input []toleration.Entry) {
	pruned := toleration.Prune(o.after)
	if len(pruned) < len(o.after) {
		o.forget(input, pruned)
	}
	if o.after = toleration.Reuse(pruned, input); toleration.SameList(o.after, input) {
		o.after, o.steps = input, nil
	}
}

// forget takes what was pruned out of the steps too, and drops the steps that
// did nothing else.
func (o *outcome) forget(input, kept []toleration.Entry) {
	var steps []step
	previous := input
	for _, step := range o.steps {
		step.after = slices.DeleteFunc(slices.Clone(step.after), func(entry toleration.Entry) bool {
			return entry.Position == 0 && slices.ContainsFunc(o.after, entry.SameIdentity) && !slices.ContainsFunc(kept, entry.SameIdentity)
		})
		if !toleration.SameList(previous, step.after) {
			steps, previous = append(steps, step), step.after
		}
	}
	o.steps = steps
}

// pass is one rule's turn over all subjects.
type pass struct {
	rule     *rule
	subjects []*subject
	outcomes []outcome
	picked   []bool
	// copied holds the list behind each `from` entry, by the entry's first selector.
	copied        map[*selector][]toleration.Entry
	hooksWithheld bool
}

func (p *pass) pick() error {
	for i, s := range p.subjects {
		verdict := p.rule.picks(s, p.outcomes[i].after)
		if verdict == needsNamespace {
			return errNoNamespace(s, p.rule.String())
		}
		if p.picked[i] = verdict == fits; p.picked[i] && s.Malformed != "" {
			return s.errMalformed()
		}
	}
	return nil
}

func (p *pass) edit() error {
	for i, s := range p.subjects {
		if !p.picked[i] {
			continue
		}
		o := &p.outcomes[i]
		list, err := p.rule.act(o.after, p.expand)
		switch {
		case !p.rule.mayEdit(s, o.after):
			if err != nil || len(list) > 0 {
				o.heldBack = append(o.heldBack, p.rule)
			}
		case err != nil:
			return fmt.Errorf("%s: %s: %w", s.Locate(), p.rule, err)
		default:
			if !toleration.SameList(o.after, list) {
				o.steps = append(o.steps, step{p.rule, list})
			}
			o.after = list
		}
	}
	return nil
}

func (s *subject) errMalformed() error {
	return fmt.Errorf("%s: %s %s", s.Locate(), s.Path, s.Malformed)
}

func errNoNamespace(s *subject, asker string) error {
	return fmt.Errorf("%s: %s selects by namespace, but Helm's output does not say which this object is in; "+
		"pass the release's namespace with --namespace", s.Locate(), asker)
}
