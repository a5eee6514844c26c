package main

import (
	"strings"
	"testing"
	"time"
)

// A tool that skipped the work would otherwise look fast.
func TestOnlyTheRealEditPasses(t *testing.T) {
	const edit = "      tolerations: " + list + "\n"
	workload, other := "---\n"+deployment(1), "---\n"+role(0)
	want, err := expect([]byte(workload + other))
	if err != nil {
		t.Fatal(err)
	}
	altered := strings.Replace(other, "widgets", "gadgets", 1)
	for _, test := range []struct {
		output string
		exact  bool
		fault  string
	}{
		{other + workload + edit, true, ""},
		{workload + edit + altered, false, ""},
		{workload + edit + altered, true, "changed more"},
		{workload + other, false, "did not make the edit"},
		{workload + edit, false, "printed 1 objects"},
		{workload + edit + "---\n" + role(1), false, "lost Role"},
		{workload + edit + other + "tolerations: " + list + "\n", false, "2 times"},
	} {
		err := want.check([]byte(test.output), test.exact)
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

func TestMedian(t *testing.T) {
	if odd, even := median([]time.Duration{9, 1, 2}), median([]time.Duration{100, 2, 1, 4}); odd != 2 || even != 3 {
		t.Errorf("got %d and %d, want 2 and 3", odd, even)
	}
}
