// Package seeded makes a package's property tests repeatable. Only tests import it.
package seeded

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
)

// Main runs the tests with a fixed seed and this many checks of each property.
// -rapid.seed and -rapid.checks on the command line still override them.
func Main(m *testing.M, checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// Soup returns a random run of YAML's tokens. Those reach corners of the grammar that neither a generator nor mutation finds soon.
func Soup(random *rand.Rand) string {
	tokens := []string{
		"a", "b", "é", "a: ", "b:", "c: ", "t:\n", "\n", "\n", "\n", "\n ", "\n  ", "\n   ", "\r\n", "\r", "\u2028", "\u0085", " ", " ", "\t", "- ", "\n- ", "\n  - ", "-", "? ", ": ", ":", ",", ", ",
		"[", "]", "{", "}", "[]", "{}", "a: [", "a: {", "&x ", "&y", "*x", "*y ", "<<: ", "! ", "!t ", "!!null ", "|\n", "|+\n  ", ">-\n   ", "|1", "#", " # c", `"q"`, "'s'", "~", "---", "...",
	}
	text := []string{"", "a: ", "a:\n- ", "a: [", "{"}[random.IntN(5)]
	closing := map[string]string{"a: [": "]", "{": "}"}[text]
	for range 1 + random.IntN(12) {
		text += tokens[random.IntN(len(tokens))]
	}
	return text + closing
}
