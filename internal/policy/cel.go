package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A program is a policy's variables, in order. CEL has no functions and no assignment, so each
// action is a variable that is made from the one before. The API server evaluates only those that are read.
type program struct {
	variables []variable
	// comments wait for the next variable.
	comments []string
}

type variable struct {
	name, expression string
	comments         []string
}

// define adds a variable, and returns the expression that reads it.
func (p *program) define(name, expression string) string {
	p.variables = append(p.variables, variable{name, strings.TrimSpace(expression), p.comments})
	p.comments = nil
	return "variables." + name
}

func (p *program) comment(lines ...string) { p.comments = append(p.comments, lines...) }

// fill takes pairs of a placeholder and its expression. It makes one pass, so a user's text is never taken for a placeholder.
func fill(template string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(strings.TrimSpace(template))
}

// quote writes any text as a CEL string, in ASCII. CEL has Go's escapes.
func quote(text string) string {
	quoted := strconv.QuoteToASCII(text)
	return "'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func list(expressions []string) string { return "[" + strings.Join(expressions, ", ") + "]" }

func texts(items []string) string { return list(each(items, quote)) }

// lines writes the items of a list or map one below another. Brackets is "[]" or "{}".
func lines(brackets string, items []string) string {
	if len(items) == 0 {
		return brackets
	}
	return brackets[:1] + "\n  " + strings.Join(items, ",\n  ") + "\n" + brackets[1:]
}

// A condition is a CEL expression that can stand beside && or || as it is.
// Those that are known beforehand are folded away.
type condition string

const (
	always condition = "true"
	never  condition = "false"
)

func known(holds bool) condition {
	if holds {
		return always
	}
	return never
}

func allOf(conditions ...condition) condition { return join(conditions, " && ", always, never) }

func anyOf(conditions ...condition) condition { return join(conditions, " || ", never, always) }

func join(conditions []condition, operator string, neutral, decisive condition) condition {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(c condition) bool { return c == neutral })
	switch {
	case slices.Contains(conditions, decisive):
		return decisive
	case len(conditions) == 0:
		return neutral
	case len(conditions) == 1:
		return conditions[0]
	}
	return condition("(" + strings.Join(each(conditions, condition.String), operator) + ")")
}

func not(c condition) condition {
	if c == always || c == never {
		return known(c == never)
	}
	return "!(" + c + ")"
}

func (c condition) String() string { return string(c) }

// isInteger reports whether int() can read a text, and does so without an error.
func isInteger(text string) string {
	return fill(`$text.matches('^[+-]?0*[0-9]{1,19}$') && $text.find('[0-9]{19}$') <= '$largest'`, "$text", text, "$largest", largestInteger)
}

const largestInteger = "9223372036854775807"

// escaped is a text of the pod with these separators written as in a URL. No valid key or value has
// one, but a rule may remove what is invalid, and the API server lets any value into a preferred term.
func escaped(text, separators string) string {
	for _, separator := range separators {
		text += fmt.Sprintf(".replace('%c', '%%%X')", separator, separator)
	}
	return text
}
