package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A builder writes rules as a program, and takes the steps of pkg/transform in their order.
type builder struct {
	program
	kinds []kind
	// These name the variables that hold the pod's scheduling as the steps so far leave it.
	tolerations, selector, terms, preferences string
	runOn, prefer                             *note
	changes                                   []change
	// entries holds the tolerations that the rules can put in, by their text in CEL.
	entries map[string]corev1.Toleration
	// asked holds expressions for the requirements on nodes that are to be sampled.
	asked []string
	// patch is the policy's one mutation.
	patch string
	budget
}

func (s scope) build(rules []rule) *builder {
	b := &builder{kinds: s.kinds, runOn: newNote("runOn"), prefer: newNote("prefer"), entries: map[string]corev1.Toleration{}}
	b.readObject(s.kinds)
	b.readTolerations()
	var picks []string
	for _, r := range rules {
		if len(r.reach) == 0 {
			b.comment(r.String() + " picks nothing that this policy acts on.")
			continue
		}
		b.comment(r.String())
		picks = append(picks, b.takeTurn(r))
	}
	b.comment("An object that no rule picks is not touched.")
	b.define("picked", "true in "+lines("[]", append(picks, "false")))
	b.toleratePools(b.runOn)
	b.toleratePools(b.prefer)
	b.patch = "!variables.picked ? [] :\n" + b.patchTolerations()
	if len(b.changes) > 0 {
		b.chooseNodes(s.declared)
		b.patch += " +\n" + b.patchNodes()
	}
	return b
}

// takeTurn defines what a rule does, and returns the variable that says whether it picks the object.
func (b *builder) takeTurn(r rule) string {
	picks := b.define(r.prefix, allOf(b.fits(r.match...), not(b.fits(r.exclude...))).String())
	if r.Unpin == nil && r.NodeSelector == nil && r.NodeAffinity == "" && r.RunOn == nil && r.Prefer == nil {
		b.changeTolerations(r, picks)
		return picks
	}
	moves := picks
	if slices.ContainsFunc(r.reach, func(c class) bool { return c.kind.name == "DaemonSet" }) {
		naming := slices.DeleteFunc(slices.Clone(r.match), func(s selector) bool { return !s.movesAgents() })
		moves = b.define(r.prefix+"_moves", picks+" && "+anyOf("variables.kind != 'DaemonSet'", b.fits(naming...)).String())
	}
	b.changeTolerations(r, picks)
	b.noteChange(r, moves)
	b.note(b.runOn, r, r.RunOn, picks, moves)
	b.note(b.prefer, r, r.Prefer, picks, moves)
	return picks
}

func (b *builder) chooseNodes(declared pools) {
	b.readNodes()
	b.unpinPreferences()
	runOn, prefer := b.askPools(b.runOn, eitherPool), b.askPools(b.prefer, pools.conditions)
	if prefer != "" {
		b.askPreferences()
	}
	b.sample()
	for _, c := range b.changes {
		b.changeNodes(c)
	}
	if runOn != "" {
		b.keepTo(runOn, declared)
	}
	if prefer != "" {
		b.favour(prefer)
	}
}
