package policy

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/functionconfig"
	"github.com/tolerate-fn/tolerate/internal/nodeselect"
	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// pools is the value of one `runOn` or `prefer`.
type pools []functionconfig.Pool

func (p pools) tolerations() []toleration.Entry {
	var entries []toleration.Entry
	for _, pool := range p {
		entries = append(entries, each(pool.Taints, toleration.Exactly)...)
	}
	return entries
}

// conditions has those of each pool that differs from the ones before.
func (p pools) conditions() []nodeselect.Conditions {
	var all []nodeselect.Conditions
	for i, pool := range p {
		if !slices.ContainsFunc(p[:i], func(other functionconfig.Pool) bool { return maps.Equal(other.Labels, pool.Labels) }) {
			all = append(all, nodeselect.HavingLabels(pool.Labels))
		}
	}
	return all
}

// A note follows `runOn` or `prefer` from rule to rule. The last that picks the object is carried out at the end.
type note struct {
	action string
	// choices holds each value of the action, under its pools' names.
	choices map[string]pools
	// chosen is the variable with those names so far, and moves the one that says whether the pod may change nodes.
	chosen, moves string
}

func newNote(action string) *note {
	return &note{action: action, choices: map[string]pools{}, chosen: "''", moves: never.String()}
}

func (b *builder) note(n *note, r rule, to pools, picks, moves string) {
	if len(to) == 0 {
		return
	}
	name := strings.Join(each(to, func(pool functionconfig.Pool) string { return pool.Name }), ", ")
	// A later file may give a name to another pool.
	if earlier, taken := n.choices[name]; name == "" || taken && !reflect.DeepEqual(earlier, to) {
		name += " (" + r.prefix + ")"
	}
	n.choices[name] = to
	n.chosen = b.define(r.prefix+"_"+n.action, picks+" ? "+quote(name)+" : "+n.chosen)
	n.moves = b.define(r.prefix+"_"+n.action+"Moves", picks+" ? "+moves+" : "+n.moves)
}

func (n *note) names() []string { return slices.Sorted(maps.Keys(n.choices)) }

// widest returns the alternatives of the choice that has the most.
func (n *note) widest(alternatives func(pools) []nodeselect.Conditions) []nodeselect.Conditions {
	all := each(n.names(), func(name string) []nodeselect.Conditions { return alternatives(n.choices[name]) })
	return slices.MaxFunc(all, func(a, b []nodeselect.Conditions) int { return len(a) - len(b) })
}

// lookUp is an expression for the list that belongs to the chosen pools, or [] if none are.
func (n *note) lookUp(listOf func(pools) string) string {
	return lines("{}", each(n.names(), func(name string) string { return quote(name) + ": " + listOf(n.choices[name]) })) + "[?" + n.chosen + "].orValue([])"
}

func (n *note) tolerates(taint corev1.Taint) condition {
	names := slices.DeleteFunc(n.names(), func(name string) bool { return !toleration.Tolerates(n.choices[name].tolerations(), taint) })
	return allOf(known(len(names) > 0), condition(n.chosen+" in "+texts(names)))
}

// toleratePools adds the tolerations of the chosen pools.
func (b *builder) toleratePools(n *note) {
	most := 0
	for _, p := range n.choices {
		most = max(most, len(batches(p.tolerations())))
	}
	for i := range most {
		var possible []toleration.Entry
		entries := n.lookUp(func(p pools) string {
			batch := append(batches(p.tolerations()), make([][]toleration.Entry, most)...)[i]
			possible = toleration.Distinct(append(possible, batch...))
			return b.put(batch)
		})
		if len(possible) > 0 {
			b.comment("Tolerations for the pools of the last `" + n.action + "`.")
			b.merge(n.action+"_add", i, entries, possible)
		}
	}
}

// askPools defines the requirements of the chosen pools, as a list of alternatives, and has them sampled.
func (b *builder) askPools(n *note, alternatives func(pools) []nodeselect.Conditions) string {
	if len(n.choices) == 0 {
		return ""
	}
	b.comment("The labels of the pools of the last `" + n.action + "`.")
	wanted := b.define(n.action, "!"+n.moves+" ? [] : "+n.lookUp(func(p pools) string {
		return list(each(each(alternatives(p), requirementTexts), texts))
	}))
	b.sampled = append(b.sampled, slices.Concat(n.widest(alternatives)...)...)
	b.asked = append(b.asked, wanted+".map(pool, pool.join(';'))")
	return wanted
}

// eitherPool joins pools that differ only in the value of one label, as the rewrite does.
func eitherPool(p pools) []nodeselect.Conditions {
	joined, err := nodeselect.Selection{}.NarrowByAffinity(p.conditions()...)
	if err != nil {
		return p.conditions()
	}
	return joined.Alternatives()
}

// open is those of the wanted pools that the pod can run on. It is none for a pod that names its node.
func (b *builder) open(wanted string) string {
	return fill(`
$wanted == [] || $namesNode ? [] :
$wanted.filter(pool, $terms.exists(t, $possible))`,
		"$wanted", wanted, "$namesNode", b.namesNode(), "$terms", b.terms, "$possible", possible(b.selector, "t + pool"))
}

// keepTo carries out `runOn`.
func (b *builder) keepTo(wanted string, declared pools) {
	widest := b.runOn.widest(eitherPool)
	b.spendOnNodes(ownTerms*len(widest), widest[0])
	b.comment("A pod that came with a declared pool in its node selector has been placed, unless a rule has undone that.")
	b.define("placed", fill(`
$declared.exists(pool, sets.contains(variables.selector, pool) && sets.contains($selector, pool)) &&
!$wanted.exists(pool, pool.exists(r, [r.split(':')[0]].all(key, key in variables.unpinned &&
  variables.terms.exists(t, (variables.selector + t).exists(own, own.startsWith(key + ':'))))))`,
		"$declared", lines("[]", each(each(declared.conditions(), requirementTexts), texts)), "$selector", b.selector, "$wanted", wanted))
	b.define("runOn_pools", "variables.placed ? [] : "+b.open(wanted))
	b.comment("One pool's labels join the node selector. With several, each term is paired with each pool.")
	b.define("runOn_one", b.runOn.chosen+" in "+texts(slices.DeleteFunc(b.runOn.names(), func(name string) bool { return len(b.runOn.choices[name].conditions()) > 1 })))
	paired := b.define("runOn_paired", fill(`
$terms.map(t, variables.runOn_pools.map(pool, $narrowed.join(';')).join('|'))
  .join('|').split('|').map(t, t.split(';').filter(r, r != ''))`, "$terms", b.terms, "$narrowed", b.narrowed("pool")))
	b.terms = b.define("runOn_terms", fill(`
variables.runOn_pools == [] || variables.runOn_one ? $terms : [] in $paired ? [[]] :
$tidy`, "$terms", b.terms, "$paired", paired, "$tidy", b.tidy(fill("$paired.transformList(i, t, $paired.indexOf(t) == i, t)", "$paired", paired))))
	b.selector = b.define("runOn_selector", fill(`
variables.runOn_pools == [] || !variables.runOn_one ? $selector :
$selector + variables.runOn_pools[0].filter(r, !(r in $selector))`, "$selector", b.selector))
}

// askPreferences has the pod's own preferred terms sampled, to find those that mean a pool.
func (b *builder) askPreferences() {
	b.define("preferredTerms", b.preferences+".map(p,\n  "+termText("p.preference")+")")
	b.asked = append(b.asked, "variables.preferredTerms.map(t, t.join(';'))")
}

// favour carries out `prefer`.
func (b *builder) favour(wanted string) {
	for _, pool := range b.prefer.widest(pools.conditions) {
		b.spendOnNodes(ownTerms, pool)
	}
	b.comment("Each pool that the pod can run on gets the highest weight, in the pod's own term for it if there is one.")
	b.define("prefer_pools", b.open(wanted))
	b.define("prefer_twins", fill(`
variables.prefer_pools.map(pool, variables.preferredTerms.map(t,
  sets.equivalent($own, $pool)).indexOf(true))`, "$own", barred("t"), "$pool", barred("pool")))
	b.preferences = b.define("prefer_terms", fill(`
$preferences.transformList(i, p, i in variables.prefer_twins ? {'weight': dyn(100), 'preference': p.preference} : p) +
variables.prefer_pools.transformList(j, pool, variables.prefer_twins[j] < 0, {'weight': dyn(100), 'preference': dyn(
  $fields)})`, "$preferences", b.preferences, "$fields", termFields("pool")))
}
