package cli

import (
	"os"
	"runtime/debug"
)

// paceCollector trades memory for time, unless the user has done so. lean says
// that the run keeps next to nothing of a document once it is done with it.
func paceCollector(in input, lean bool) {
	const (
		frugal, relaxed, lazy = 50, 400, 1600
		longStream            = 1000
		headroom, leastLimit  = 32 << 20, 128 << 20
	)
	switch {
	case os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "":
	case in.documents() == 1:
		// All nodes of a List are in use to the end, so collecting frees little.
		debug.SetGCPercent(relaxed)
	case lean && in.documents() >= longStream:
		// The limit keeps the process within four times the input's size.
		debug.SetGCPercent(lazy)
		debug.SetMemoryLimit(max(int64(in.size)*10/3, leastLimit))
	default:
		debug.SetGCPercent(min(max(100*headroom/(in.size+1), frugal), relaxed))
	}
}
