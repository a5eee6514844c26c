// Package terminal makes users' text safe and readable in messages.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Safe escapes whatever a terminal would act on or hide, line breaks included,
// so that a name in a manifest cannot forge or erase a message.
func Safe(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if unprintable(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// SafeLines is Safe for a message whose line breaks are its own.
func SafeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Safe(line)
	}
	return strings.Join(lines, "\n")
}

func unprintable(r rune) bool { return !strconv.IsGraphic(r) }

// Or joins words as alternatives: "a, b or c".
func Or(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// Suggest gives the way out after an unknown word: the choice that was probably
// meant, or else all of them.
func Suggest(word string, choices []string) string {
	if best := Nearest(word, choices, 3); best != "" {
		return "did you mean " + strconv.Quote(best) + "?"
	}
	return "use " + Or(choices)
}

// Nearest returns the choice that is at most so many slips from the word, fewer for a short word, or "". Letter case is no slip.
func Nearest(word string, choices []string, slips int) string {
	const longestWorthComparing = 100
	best, bestDistance := "", min(len(word)/3+1, slips)+1
	if len(word) > longestWorthComparing {
		return ""
	}
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	return best
}

// Abridge joins the first few texts and counts the rest.
func Abridge(texts []string, most int, separator string) string {
	if len(texts) <= most {
		return strings.Join(texts, separator)
	}
	return fmt.Sprintf("%s%s%d more", strings.Join(texts[:most], separator), separator, len(texts)-most)
}

// Count writes a number with its noun: "1 node", "2 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
