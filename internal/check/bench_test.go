package check_test

import (
	"io"
	"testing"

	"github.com/tolerate-fn/tolerate/internal/render"
	"github.com/tolerate-fn/tolerate/pkg/transform"
)

// BenchmarkLargeCluster goes from the text of 1,000 workloads, and 5,000 decoded nodes, to the output.
func BenchmarkLargeCluster(b *testing.B) {
	manifests, cluster := largeCluster(b, 5000, 1000)
	for name, write := range map[string]func(*transform.Plan) error{
		"explain": func(plan *transform.Plan) error { return render.Explain(io.Discard, plan, false) },
		"json":    func(plan *transform.Plan) error { return render.Report(io.Discard, plan) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				plan := planWith(b, transform.Finding{}, parse(b, manifests), transform.Options{Nodes: cluster})
				if err := write(plan); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(len(plan.NodeGroups)), "groups")
			}
		})
	}
}
