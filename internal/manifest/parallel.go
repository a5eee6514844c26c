package manifest

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls work for each number below count, on all cores, and returns the error of the lowest
// that fails. It hands the numbers out in order, so all those ahead of a failed one are finished.
func inParallel(count int, work func(i int) error) error {
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		failures = make([]error, count)
	)
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				failures[i] = work(i)
				if failures[i] != nil {
					next.Store(int64(count))
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(failures...)
}

// Each returns what work makes of each input, in order. It runs on all cores, and its error is the earliest.
func Each[In, Out any](inputs []In, work func(In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	return outputs, inParallel(len(inputs), func(i int) (err error) {
		outputs[i], err = work(inputs[i])
		return err
	})
}
