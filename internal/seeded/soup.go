package seeded

import "math/rand/v2"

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
