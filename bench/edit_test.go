package main

import (
	"errors"
	"strings"
	"testing"
	"time"
)

// A tool that skipped the work would otherwise look fast.
func TestOnlyTheRealEditPasses(t *testing.T) {
	const edit = "      tolerations: [" + added + "]\n"
	workload, other := "---\n"+deployment(1), "---\n"+role(0)
	covered := "---\n" + deployment(3) + "      tolerations: [{operator: Exists}"
	altered := strings.Replace(other, "widgets", "gadgets", 1)
	for _, test := range []struct {
		output string
		// appended is what the list that covers the new toleration gains.
		appended string
		exact    bool
		fault    string
	}{
		{other + workload + edit, "", true, ""},
		{other + workload + edit, ", " + added, true, "did not make the edit"},
		{workload + edit + altered, ", " + added, false, ""},
		{workload + edit + altered, "", false, "did not make the edit"},
		{workload + edit + altered, "", true, "changed more"},
		{workload + other, "", true, "did not make the edit"},
		{workload + edit, "", true, "printed 2 objects"},
		{workload + edit + "---\n" + role(1), "", true, "lost Role"},
		{workload + edit + other + "tolerations: [" + added + "]\n", ", " + added, false, "3 times"},
	} {
		want, err := expect([]byte(workload+other+covered+"]\n"), test.exact)
		if err != nil {
			t.Fatal(err)
		}
		err = want.check([]byte(test.output + covered + test.appended + "]\n"))
		if (err == nil) != (test.fault == "") || err != nil && !strings.Contains(err.Error(), test.fault) {
			t.Errorf("got %v, want %q", err, test.fault)
		}
	}
}

func TestGeneratedReleasesHaveTheRealOnesSizes(t *testing.T) {
	for want, text := range map[int]string{25e3: smallRelease(), 5.4e6: releaseOfCRDs()} {
		if len(text) < want*95/100 || len(text) > want*105/100 {
			t.Errorf("got %d bytes, want about %d", len(text), want)
		}
	}
}

func TestEachFormHoldsDistinctObjects(t *testing.T) {
	patterns, err := workloadsIn([]byte(stream(2, deployment) + stream(1, role)))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []form{asStream, asResourceList, {resourceListKind, true, true}, {"List", false, true}, {"List", true, false}} {
		input, fillErr := f.fill(patterns, objectCount(5))
		want, err := expect([]byte(input.text), true)
		if err := errors.Join(fillErr, err); err != nil {
			t.Fatal(err)
		}
		if len(want.objects) != 5 || want.edits != 5 || input.edits != 5 {
			t.Errorf("%s: got %d objects and %d edits, with %d announced; want 5", f, len(want.objects), want.edits, input.edits)
		}
	}
}

func TestMedian(t *testing.T) {
	if odd, even := median([]time.Duration{9, 1, 2}), median([]time.Duration{100, 2, 1, 4}); odd != 2 || even != 3 {
		t.Errorf("got %d and %d, want 2 and 3", odd, even)
	}
}
