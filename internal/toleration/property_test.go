package toleration

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/tolerate-fn/tolerate/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 5000) }

func anyList() *rapid.Generator[[]Entry] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Entry {
		var entry Entry
		entry.Key = rapid.SampledFrom([]string{"", "a", "a", "b"}).Draw(t, "key")
		entry.Operator = corev1.TolerationOpExists
		if entry.Key != "" {
			entry.Operator = rapid.SampledFrom([]corev1.TolerationOperator{"", "Equal", "Exists", "Gt", "Lt"}).Draw(t, "operator")
		}
		if entry.Operator != corev1.TolerationOpExists {
			entry.Value = rapid.SampledFrom([]string{"2", "4"}).Draw(t, "value")
		}
		entry.Effect = rapid.SampledFrom([]corev1.TaintEffect{"", "NoSchedule", "NoExecute", "NoExecute"}).Draw(t, "effect")
		if seconds := rapid.Int64Range(0, 2).Draw(t, "seconds"); seconds > 0 && entry.Effect == corev1.TaintEffectNoExecute {
			entry.TolerationSeconds = &seconds
		}
		return entry
	}), 0, 6)
}

// allTaints has a taint for each case that the generated entries tell apart.
func allTaints() []corev1.Taint {
	var taints []corev1.Taint
	for _, key := range []string{"a", "b", "other"} {
		for _, value := range []string{"", "0", "1", "2", "3", "4", "5", "6"} {
			for _, effect := range Effects() {
				taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
			}
		}
	}
	return taints
}

func TestCoversAgreesWithMatching(t *testing.T) {
	taints := allTaints()
	rapid.Check(t, func(t *rapid.T) {
		list := anyList().Draw(t, "list")
		for i := 1; i < len(list); i++ {
			a, b := list[i-1], list[i]
			want := !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return b.Tolerates(taint) && !a.Tolerates(taint) })
			if a.Covers(b) != want {
				t.Fatalf("%s covers %s: want %v", Format(a.Toleration), Format(b.Toleration), want)
			}
		}
	})
}

func TestAddSettlesAndNeverToleratesLess(t *testing.T) {
	taints := allTaints()
	rapid.Check(t, func(t *rapid.T) {
		list, added := AsInput(anyList().Draw(t, "list")), anyList().Draw(t, "added")
		once := Prune(Add(list, added))
		if twice := Prune(Add(AsInput(once), added)); !SameList(once, twice) {
			t.Fatalf("[%s] + [%s] = [%s], and then [%s]", text(list), text(added), text(once), text(twice))
		}
		for _, taint := range taints {
			if want := Tolerates(list, taint) || Tolerates(added, taint); Tolerates(once, taint) != want {
				t.Fatalf("[%s] + [%s] = [%s]; tolerates %v: want %v", text(list), text(added), text(once), taint, want)
			}
		}
	})
}

func TestOneAddedEntryIsNeverOverruled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := AsInput(anyList().Draw(t, "list"))
		for _, entry := range anyList().Draw(t, "added") {
			merged := Add(list, []Entry{entry})
			if at := slices.IndexFunc(merged, entry.Same); at < 0 || Overruled(merged, at) >= 0 {
				t.Fatalf("[%s] + %s = [%s]", text(list), Format(entry.Toleration), text(merged))
			}
		}
	})
}
