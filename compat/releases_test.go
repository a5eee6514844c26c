//go:build e2e

package compat

import (
	"path"
	"slices"
	"sync/atomic"
	"testing"
)

// releases are the commits whose promises are held.
var releases = []string{"cf44e65"}

// corrections are the results of a release that were wrong, and are changed on purpose.
// One that excuses no difference fails the test.
var corrections = []correction{}

type correction struct {
	release string
	// cases is a path.Match pattern for the MODE/INPUT/SHAPE that ends a failing test's name.
	cases string
	// reason says what was wrong with the release's result.
	reason string
}

// excuse holds the cases that a correction names, and counts those that turn out unchanged.
type excuse struct {
	cases     []string
	unchanged atomic.Int64
}

type excuses []*excuse

// excusesFor returns the release's corrections, and fails the test at its end for each needless one.
func excusesFor(t *testing.T, release tree, cases []testCase) excuses {
	t.Helper()
	var all excuses
	for _, corrected := range corrections {
		if !slices.Contains(releases, corrected.release) || corrected.reason == "" {
			t.Errorf("the correction of %q needs a known release and a reason", corrected.cases)
		}
		if corrected.release != release.name {
			continue
		}
		e := &excuse{}
		for _, c := range cases {
			matches, err := path.Match(corrected.cases, c.name())
			must(t, err)
			if matches {
				e.cases = append(e.cases, c.name())
			}
		}
		all = append(all, e)
		t.Cleanup(func() {
			if int(e.unchanged.Load()) == len(e.cases) {
				t.Errorf("no case that matches %q differs from %s; remove that correction", corrected.cases, release.name)
			}
		})
	}
	return all
}

// cover records whether the case differs, and reports whether a correction allows it to.
func (all excuses) cover(c testCase, differs bool) bool {
	covered := false
	for _, e := range all {
		if slices.Contains(e.cases, c.name()) {
			covered = true
			if !differs {
				e.unchanged.Add(1)
			}
		}
	}
	return covered
}
