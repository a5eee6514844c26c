package workload

import (
	_ "embed"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// operatorTable says what operators make of the fields in kinds.tsv. CONTRIBUTING.md explains it.
//
//go:embed operators.tsv
var operatorTable string

// verb is the sort of a fact.
type verb uint8

const (
	idle       verb = iota // it has no pods of its own
	needs                  // the same, unless the conditions are met
	shared                 // the same, as soon as it has heirs
	unsure                 // something unseen bears on its pods
	encloses               // what it sets may reach any pod of the object
	under                  // it is the heir of another workload
	within                 // which is in another object
	adds                   // tolerations
	selects                // labels
	selectorAt             // a node selector in another field
	affinityAt             // a node affinity in another field
	requires               // a label selector or a bare term in another field
	misses                 // the object has pods for which it has no list
)

var verbs = []string{"idle", "needs", "shared", "unsure", "encloses", "under", "within", "adds", "selects", "selector", "affinity", "requires", "misses"}

// fact is one line of operators.tsv, for one of its kinds.
type fact struct {
	verb verb
	// list picks the workloads that it is about. For misses, it is the list that the object lacks.
	list Pattern
	when anyOf
	// field is the path that the verb takes, if it takes one.
	field Pattern
	// text is the kind for within, and the pods for misses.
	text string
	// fixed is what adds and selects put under the workload's own scheduling.
	fixed Scheduling
	joins joining
}

// knownFacts parses a kind's facts when it is first met.
var knownFacts = lazyIndex(operatorTable, func(kind string, cell func(column string) string) *fact {
	// A kind may hold another's spec deeper down, and then shares its lines: CronWorkflow@spec.workflowSpec.
	f, starts := &fact{}, map[string]Pattern{}
	if _, spec, nested := strings.Cut(kind, "@"); nested {
		starts["spec"] = mustParse(spec)
	}
	parsePath := func(text string) Pattern {
		pattern := mustParse(text)
		if start, ok := starts[pattern[0].Key]; ok {
			return slices.Concat(start, pattern[1:])
		}
		return pattern
	}
	f.list = parsePath(cell("path"))
	starts["here"] = f.list[:len(f.list)-1]
	f.when = parseConditions(cell("when"), parsePath)
	f.parse(strings.Fields(cell("fact")), parsePath)
	return f
})

func (f *fact) parse(words []string, parsePath func(string) Pattern) {
	f.verb, words = verb(mustFind(words[0], verbs...)), words[1:]
	switch f.verb {
	case idle, needs, shared, unsure, encloses:
	case under, selectorAt, affinityAt, requires:
		f.field, f.joins = parsePath(words[0]), parseJoining(words[1:])
	case selects:
		key, value, _ := strings.Cut(words[0], "=")
		f.fixed.Selection.Selector, f.joins = map[string]string{key: value}, parseJoining(words[1:])
	case adds:
		f.joins = joinList
		for _, word := range words {
			entry, err := toleration.ParseNotation(word)
			if err != nil {
				panic("table of kinds: " + err.Error())
			}
			f.fixed.Tolerations = append(f.fixed.Tolerations, entry)
		}
	case within:
		f.text, f.field = words[0], parsePath(words[1])
	case misses:
		f.text = strings.Join(words, " ")
	}
}

func (f *fact) holds(object *yaml.Node, own yamlnode.Path) bool {
	return (f.when == nil || f.when.met(object, own)) != (f.verb == needs)
}

// operatorFacts holds the facts that are true of a workload, in the table's order.
type operatorFacts []appliedFact

// appliedFact is a fact with what the object has at its field.
type appliedFact struct {
	*fact
	// base is what goes under the workload's own scheduling.
	base Scheduling
	// name is that of the other object, for within.
	name string
}

func (facts operatorFacts) has(verbs ...verb) bool {
	return slices.ContainsFunc(facts, func(f appliedFact) bool { return slices.Contains(verbs, f.verb) })
}

func (f *Found) readOperator() operatorFacts {
	if f.Row.BuiltIn {
		return nil
	}
	var facts operatorFacts
	for _, known := range knownFacts(groupKind{f.Group(), f.Kind}) {
		if known.verb == misses || !known.list.Matches(f.Path) || !known.holds(f.root, f.Path) {
			continue
		}
		applied, path := appliedFact{fact: known, base: known.fixed}, known.field.Beside(f.Path)
		switch known.verb {
		case selectorAt:
			applied.base.Selection = readSelection(f.root, path, nil)
		case affinityAt:
			applied.base.Selection = readSelection(f.root, nil, path)
		case requires:
			applied.base.Selection = readLabelSelector(yamlnode.At(f.root, path))
		case within:
			applied.name = yamlnode.Text(yamlnode.At(f.root, path))
		default:
		}
		facts = append(facts, applied)
	}
	return facts
}

// readLabelSelector also reads a bare node selector term, which has the same matchExpressions.
func readLabelSelector(node *yaml.Node) nodeselect.Selection {
	r := selectionReader{budget: maxAffinityItems}
	if all := r.labelSelector(node); all != nil {
		r.Required = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: all}}}
	}
	return r.Selection
}

// Missed is pods that an operator will make for an object which has no block for their scheduling.
type Missed struct {
	// Pods names them: "the listener pod".
	Pods string
	// List is where their tolerations would be.
	List Pattern
}

// Missed returns the pods that the object's workloads do not account for.
func (r Resource) Missed() []Missed {
	var all []Missed
	for _, known := range knownFacts(groupKind{r.Group(), r.Kind}) {
		reached := func(found Found) bool { return known.list.Exact() != nil && known.list.Matches(found.Path) }
		if known.verb == misses && known.holds(r.Node, nil) && !slices.ContainsFunc(r.Workloads, reached) {
			all = append(all, Missed{known.text, known.list})
		}
	}
	return all
}
