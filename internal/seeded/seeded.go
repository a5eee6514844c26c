// Package seeded makes a package's property tests repeatable. Only tests import it.
package seeded

import (
	"flag"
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
