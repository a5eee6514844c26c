package workload

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/terminal"
	"github.com/tolerate-fn/tolerate/internal/toleration"
	"github.com/tolerate-fn/tolerate/internal/yamlnode"
	"github.com/tolerate-fn/tolerate/internal/yamltext"
)

// Each field of a toleration narrows it. So a field that cannot be made out is never
// left out of what an entry meant: then the entry has no sure meaning at all.

// meantEntry returns the valid toleration that a broken one was meant to be, or nil.
func meantEntry(item *yaml.Node) *corev1.Toleration {
	fields := map[string]string{}
	for _, pair := range yamlnode.Pairs(item) {
		name, value := terminal.Nearest(pair.Name(), toleration.Fields(), 3), pair.Value
		if items := yamlnode.Items(value); len(items) == 1 {
			value = items[0]
		}
		if _, twice := fields[name]; twice || name == "" || !yamlnode.IsScalar(value) && !yamlnode.IsNull(value) {
			return nil
		}
		fields[name] = strings.TrimSpace(yamlnode.Text(value))
	}
	t := corev1.Toleration{
		Key: fields[toleration.FieldKey], Value: fields[toleration.FieldValue],
		Operator: corev1.TolerationOperator(meantWord(fields[toleration.FieldOperator], toleration.Operators())),
		Effect:   corev1.TaintEffect(meantWord(fields[toleration.FieldEffect], toleration.Effects())),
	}
	// A whole taint, as kubectl writes it, in the place of the key.
	if whole, err := toleration.ParseNotation(t.Key); err == nil && whole.Key != t.Key && t.Value == "" && (whole.Effect == "" || t.Effect == "" || whole.Effect == t.Effect) {
		t.Key, t.Value, t.Effect, t.Operator = whole.Key, whole.Value, cmp.Or(t.Effect, whole.Effect), cmp.Or(t.Operator, whole.Operator)
	}
	if t.Operator == corev1.TolerationOpExists && t.Value != "" {
		t.Operator = corev1.TolerationOpEqual
	}
	if text := fields[toleration.FieldSeconds]; text != "" && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute) {
		t.Effect, t.TolerationSeconds = corev1.TaintEffectNoExecute, meantSeconds(text)
		if t.TolerationSeconds == nil {
			return nil
		}
	}
	if len(toleration.Validate(t)) > 0 {
		return nil
	}
	return &t
}

// meantWord leaves a word alone that is no choice, or is the denial of one, such as NoExists.
func meantWord(word string, choices []string) string {
	const slips = 2
	meant := terminal.Nearest(word, choices, slips)
	if word == "" || meant == "" || len(word) <= slips && !strings.EqualFold(word, meant) || len(word) > len(meant) && strings.HasSuffix(strings.ToLower(word), strings.ToLower(meant)) {
		return word
	}
	return meant
}

func meantSeconds(text string) *int64 {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return nil
	}
	return new(int64(duration / time.Second))
}

// meantList makes out the tolerations in a value of any shape: a mapping alone, lists in lists, or text.
// An item without a sure meaning comes as an entry with a flaw.
func meantList(node *yaml.Node) []toleration.Entry {
	const mostVisits = 200
	var list []toleration.Entry
	unsure := toleration.Entry{Flaw: &toleration.Flaw{}}
	for pending, visits := []*yaml.Node{node}, 0; len(pending) > 0; visits++ {
		node, text := pending[0], yamlnode.Text(pending[0])
		pending = pending[1:]
		entry, notNotation := toleration.ParseNotation(text)
		roots, _ := yamltext.ParseAll([]byte(text))
		switch wrapped := yamlnode.Get(node, "tolerations"); {
		case visits == mostVisits:
			return append(list, unsure)
		case yamlnode.IsEmpty(node) || yamlnode.IsScalar(node) && text == "":
		case wrapped != nil:
			pending = slices.Insert(pending, 0, wrapped)
		case yamlnode.IsMapping(node):
			list = append(list, readEntry(node))
		case yamlnode.IsList(node):
			pending = slices.Concat(yamlnode.Items(node), pending)
		case notNotation == nil && entry.Effect != "":
			list = append(list, entry)
		case len(roots) == 1 && !yamlnode.IsScalar(roots[0]):
			pending = slices.Insert(pending, 0, roots[0])
		default:
			list = append(list, unsure)
		}
	}
	return list
}
