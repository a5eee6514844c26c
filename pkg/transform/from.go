package transform

import (
	"errors"
	"fmt"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// expand puts the copied list in the place of each `from` entry.
func (p *pass) expand(entries []entry) ([]toleration.Entry, error) {
	expanded := make([]toleration.Entry, 0, len(entries))
	for _, entry := range entries {
		if entry.from == nil {
			expanded = append(expanded, entry.Entry)
			continue
		}
		list, ok := p.copied[entry.from[0]]
		if !ok {
			var err error
			list, err = p.copy(entry.from)
			if err != nil {
				return nil, err
			}
			if p.copied == nil {
				p.copied = map[*selector][]toleration.Entry{}
			}
			p.copied[entry.from[0]] = list
		}
		expanded = append(expanded, list...)
	}
	return expanded, nil
}

// copy returns the one list that the selectors lead to. The candidates are not
// picked, so their lists are as earlier rules left them.
func (p *pass) copy(from anyOf) ([]toleration.Entry, error) {
	var source *subject
	var copied []toleration.Entry
	for i := range p.drafts {
		s, list := p.drafts[i].subject, p.drafts[i].current.Tolerations
		verdict := from.judge(s, list)
		switch {
		case p.drafts[i].picked || verdict == misses || !s.Decides(list):
		case verdict == needsNamespace:
			return nil, errNoNamespace(s, "`from`")
		case s.Malformed != "":
			return nil, s.errMalformed()
		case source == nil:
			source, copied = s, list
		case !toleration.SameList(copied, list):
			return nil, fmt.Errorf("`from` fits workloads whose lists differ: %s has %s and %s has %s; narrow it, with a name for example",
				source.Object, format(copied), s.Object, format(list))
		}
	}
	if source == nil && p.hooksWithheld && from.needsHelmHook() {
		return nil, errors.New("`from` fits no workload, because Helm 3 never sends hooks to a post-renderer; use Helm 4, or name the tolerations")
	}
	if source == nil {
		return nil, errors.New("`from` fits no workload (those that the rule picks do not count); mend its selector, or name the tolerations")
	}
	for _, entry := range copied {
		if entry.Flaw != nil {
			return nil, fmt.Errorf("`from` would copy an invalid toleration of %s (%w); remove it in an earlier rule", source.Object, entry.Flaw)
		}
	}
	return copied, nil
}

func format(list []toleration.Entry) string {
	return terminal.Safe(toleration.FormatList(toleration.Plain(list)))
}
