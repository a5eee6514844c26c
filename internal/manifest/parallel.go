package manifest

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each returns what work makes of each input, in order. It runs on all cores, and its error is that of the
// earliest input that fails: inputs are handed out in order, so all those ahead of a failed one are finished.
func Each[In, Out any](inputs []In, work func(In) (Out, error)) ([]Out, error) {
	var next atomic.Int64
	var workers sync.WaitGroup
	outputs, failures := make([]Out, len(inputs)), make([]error, len(inputs))
	for range min(runtime.GOMAXPROCS(0), len(inputs)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(inputs); i = int(next.Add(1)) - 1 {
				outputs[i], failures[i] = work(inputs[i])
				if failures[i] != nil {
					next.Store(int64(len(inputs)))
				}
			}
		})
	}
	workers.Wait()
	return outputs, cmp.Or(failures...)
}
