package workload

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/tolerate-fn/tolerate/internal/yamlnode"
)

// condition is a test of an object's field, written in the table as path, path=value, or either after "!".
type condition struct {
	field   Pattern
	value   string
	negated bool
}

// anyOf holds conditions of which one must be met.
type anyOf []condition

func parseConditions(cell string) anyOf {
	var conditions anyOf
	for _, text := range cellItems(cell) {
		text, negated := strings.CutPrefix(text, "!")
		path, value, _ := strings.Cut(text, "=")
		conditions = append(conditions, condition{mustParse(path), value, negated})
	}
	return conditions
}

func cellItems(cell string) []string {
	if cell == "-" || cell == "" {
		return nil
	}
	return strings.Split(cell, ",")
}

// met takes the wildcards of the conditions from the path of a workload.
func (conditions anyOf) met(object *yaml.Node, own yamlnode.Path) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool {
		field := yamlnode.At(object, c.field.Beside(own))
		if c.value != "" {
			return (yamlnode.Text(field) == c.value) != c.negated
		}
		return (yamlnode.Text(field) != "" || field != nil && len(field.Content) > 0) != c.negated
	})
}

// conditional is a cell such as "daemon if spec.mode=agent". Unless its conditions are met, it has the zero value.
type conditional[T ~uint8] struct {
	value T
	when  anyOf
}

// parseConditional takes the words for the values from 0 on.
func parseConditional[T ~uint8](cell string, words ...string) conditional[T] {
	word, when, _ := strings.Cut(cell, " if ")
	at := slices.Index(words, word)
	if at < 0 {
		panic("table of kinds: " + cell + " is none of " + strings.Join(words, ", "))
	}
	return conditional[T]{T(at), parseConditions(when)}
}

func (c conditional[T]) of(object *yaml.Node, own yamlnode.Path) T {
	if c.when != nil && !c.when.met(object, own) {
		return 0
	}
	return c.value
}
