package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/toleration"
)

// removal returns the rule that takes the culprits, which are distinct, out of the list.
func removal(list, culprits []toleration.Entry) Fix {
	rule := Fix{action: remove}
	for _, culprit := range culprits {
		pattern := toleration.Entry{Toleration: culprit.Toleration}
		pattern.TolerationSeconds = nil
		pattern.BlankEffect = pattern.Effect == "" && slices.ContainsFunc(list, func(other toleration.Entry) bool {
			return other.Key == pattern.Key && other.Effect != "" && !slices.ContainsFunc(culprits, other.SameIdentity)
		})
		rule.entries = append(rule.entries, pattern)
		if culprit.Key == "" {
			rule.advice = "then add the taints that it does need"
		}
	}
	return rule
}

// retimed returns the entry that, once added, gives a tolerated NoExecute taint
// another time. It must be no broader than the entry that decides now, or else
// that one would keep its own time.
func retimed(list []toleration.Entry, taint corev1.Taint, seconds *int64) toleration.Entry {
	entry := toleration.Exactly(taint)
	if current := deciding(list, taint); current.Key == taint.Key {
		entry.Operator, entry.Value = current.Operator, current.Value
	}
	entry.TolerationSeconds = seconds
	return entry
}

// mend returns the rule that rewrites a list without its flaws.
func mend(list []toleration.Entry) Fix {
	rule := Fix{action: replace}
	for _, entry := range list {
		entry, sound := corrected(entry)
		if !sound {
			rule.advice = "this leaves out what could not be corrected; put in what was meant"
		} else if !slices.ContainsFunc(rule.entries, entry.SameIdentity) {
			rule.entries = append(rule.entries, entry)
		}
	}
	return rule
}

// corrected mends only a flaw that leaves no doubt about the meaning. Guessing
// at a misspelt field, say, could turn the entry into a blanket.
func corrected(entry toleration.Entry) (mended toleration.Entry, sound bool) {
	if entry.Flaw == nil {
		return entry, true
	}
	if entry.Flaw.Cause == toleration.Unreadable {
		return entry, false
	}
	mended.Toleration = entry.Toleration
	mended.Operator = corev1.TolerationOperator(toleration.Spell(string(entry.Operator), toleration.Operators()))
	mended.Effect = corev1.TaintEffect(toleration.Spell(string(entry.Effect), toleration.Effects()))
	if mended.TolerationSeconds != nil && mended.Effect == "" {
		mended.Effect = corev1.TaintEffectNoExecute
	}
	return mended, len(toleration.Validate(mended.Toleration)) == 0
}
