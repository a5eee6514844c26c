package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/workload"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

const (
	rulePrefix       = "- match: "
	customKindPrefix = "- kind: "
)

// FixSection returns the list in a rules file that a finding's fix is an item
// of, or "" if the fix is a sentence.
func FixSection(fix string) string {
	switch {
	case strings.HasPrefix(fix, rulePrefix):
		return "spec.rules"
	case strings.HasPrefix(fix, customKindPrefix):
		return "spec.customKinds"
	}
	return ""
}

// FixText writes a finding's fix for a message, indented to go on with the line before.
func FixText(fix string) string {
	if section := FixSection(fix); section != "" {
		fix = "add to " + section + ":\n    " + strings.ReplaceAll(fix, "\n", "\n    ")
	}
	return "\n  fix: " + terminal.SafeLines(fix)
}

// fix is a rule for one workload, with advice as its comment, or else advice alone.
type fix struct {
	action  string
	entries []toleration.Entry
	advice  string
}

func (f fix) write(names namer, w *workload.Workload) string {
	if f.action == "" {
		return f.advice
	}
	items := make([]string, len(f.entries))
	for i, entry := range f.entries {
		items[i] = writeEntry(entry)
	}
	text := rulePrefix + names.selector(w) + names.exclusion(w) + "\n  " + f.action + ":" + writeList(items)
	if f.advice != "" {
		text += "\n  # " + f.advice
	}
	return text
}

// writeList writes the value of a field of a list's item.
func writeList(items []string) string {
	const longestInline = 76
	if inline := strings.Join(items, ", "); len(inline) <= longestInline {
		return " [" + inline + "]"
	}
	return "\n    - " + strings.Join(items, "\n    - ")
}

// writeEntry uses taint notation where that says the same and cannot be taken
// for the name of a set.
func writeEntry(entry toleration.Entry) string {
	notation := toleration.Format(entry.Toleration)
	if parsed, err := toleration.ParseNotation(notation); err == nil && parsed.Same(entry) && entry.Effect != "" {
		return scalar(notation)
	}
	var fields []string
	for _, field := range workload.EntryFields(entry) {
		value := field.Value.Value
		if field.Key != toleration.FieldSeconds {
			value = scalar(value)
		}
		fields = append(fields, field.Key+": "+value)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// scalar writes text for a flow collection, on one line and in printable ASCII.
func scalar(text string) string {
	ordinary := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(`-_./=:\`, r)
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !ordinary(r) }) &&
		!strings.ContainsAny(text[:1], "-:=.") && !strings.HasSuffix(text, ":") && yamlnode.String(text).Style == 0 {
		return text
	}
	return strconv.QuoteToASCII(text)
}

// namesakes says in what the workloads of one kind and name differ.
type namesakes struct {
	first       *workload.Workload
	group, path bool
	namespaces  map[string]bool
}

// namer writes the shortest selectors that tell a run's workloads apart. A
// needless namespace would do harm, since `helm template` and `helm install`
// are often given different ones.
type namer map[[2]string]*namesakes

func nameKey(w *workload.Workload) [2]string { return [2]string{strings.ToLower(w.Kind), w.Name} }

func groupOf(object workload.Object) string {
	group, _ := workload.SplitAPIVersion(object.APIVersion)
	return group
}

func newNamer(subjects []Subject) namer {
	names := make(namer, len(subjects))
	for _, subject := range subjects {
		w := subject.Workload
		alike := names[nameKey(w)]
		if alike == nil {
			names[nameKey(w)] = &namesakes{first: w, namespaces: map[string]bool{w.Namespace: true}}
			continue
		}
		alike.group = alike.group || groupOf(w.Object) != groupOf(alike.first.Object)
		alike.namespaces[w.Namespace] = true
		alike.path = alike.path || !slices.Equal(w.Path, alike.first.Path)
	}
	return names
}

func (n namer) selector(w *workload.Workload) string {
	var fields []string
	add := func(needed bool, field, value string) {
		if needed && value != "" {
			fields = append(fields, field+": "+scalar(value))
		}
	}
	alike := n[nameKey(w)]
	add(alike.group, "group", regexp.QuoteMeta(groupOf(w.Object)))
	add(true, "kind", regexp.QuoteMeta(w.Kind))
	add(len(alike.namespaces) > 1, "namespace", regexp.QuoteMeta(w.Namespace))
	add(true, "name", cmp.Or(regexp.QuoteMeta(w.Name), "^$"))
	add(alike.path, "fieldPath", w.Path.String())
	return "{" + strings.Join(fields, ", ") + "}"
}

// exclusion sets a workload without a namespace apart from namesakes that have
// one. "default" is left in, as it may well be the workload's own.
func (n namer) exclusion(w *workload.Workload) string {
	if w.Namespace != "" {
		return ""
	}
	var others []string
	for _, namespace := range slices.Sorted(maps.Keys(n[nameKey(w)].namespaces)) {
		if namespace != "" && namespace != corev1.NamespaceDefault {
			others = append(others, regexp.QuoteMeta(namespace))
		}
	}
	if others == nil {
		return ""
	}
	return "\n  exclude: {namespace: " + scalar(strings.Join(others, "|")) + "}"
}

// removal returns the rule that takes the culprits, which are distinct, out of the list.
func removal(list, culprits []toleration.Entry) fix {
	rule := fix{action: "remove"}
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

// tolerating returns the entry for just this taint.
func tolerating(taint corev1.Taint) toleration.Entry {
	entry := toleration.For(taint)
	if taint.Value != "" {
		entry.Operator, entry.Value = corev1.TolerationOpEqual, taint.Value
	}
	return entry
}

// retimed returns the entry that, once added, gives a tolerated NoExecute taint
// another time. It must be no broader than the entry that decides now, or else
// that one would keep its own time.
func retimed(list []toleration.Entry, taint corev1.Taint, seconds *int64) toleration.Entry {
	entry := tolerating(taint)
	if current := deciding(list, taint); current.Key == taint.Key {
		entry.Operator, entry.Value = current.Operator, current.Value
	}
	entry.TolerationSeconds = seconds
	return entry
}

// mend returns the rule that rewrites a list without its flaws.
func mend(list []toleration.Entry) fix {
	rule := fix{action: "replace"}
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
	if entry.Flaw == "" {
		return entry, true
	}
	problems := toleration.Validate(entry.Toleration)
	unquoted := strings.Contains(entry.Flaw, "is not read as a string")
	if !unquoted && (len(problems) == 0 || problems[0].Error() != entry.Flaw) {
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
