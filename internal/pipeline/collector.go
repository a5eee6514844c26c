package pipeline

import (
	"os"
	"runtime/debug"
	"sync"
)

// paceCollector lets the heap grow by half of what is in use plus 32 MiB between collections, unless the
// user has set a pace. Nearly all that a run allocates is the nodes of objects that it is done with, and by
// default Go would collect those every few megabytes of a small input, but double a large one.
//
// The collector has no setting for the fixed part. It counts the returned slice as in use, though
// its pages are never touched, and so take no memory.
var paceCollector = sync.OnceValue(func() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetGCPercent(50)
	return make([]byte, 64<<20)
})
