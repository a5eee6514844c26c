package cli

import (
	"os"
	"runtime/debug"
)

// Nearly all that a run allocates is short-lived nodes, so it is quickest with
// few collections. These settings give way to the user's own.
const (
	relaxedPercent = 400
	frugalPercent  = 50
)

func collectorIsOurs() bool { return os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" }

// paceCollector lets a small input's heap grow the most.
func paceCollector(inputSize int) {
	const headroom = 32 << 20
	if collectorIsOurs() {
		debug.SetGCPercent(min(max(100*headroom/(inputSize+1), frugalPercent), relaxedPercent))
	}
}

// boundStream keeps the rewrite of a long stream within four times its size. It
// would only slow down an input of few documents, whose nodes are all in use at once.
func boundStream(in input) {
	const longStream, leastLimit = 1000, 128 << 20
	if collectorIsOurs() && in.documents() >= longStream {
		debug.SetGCPercent(relaxedPercent)
		debug.SetMemoryLimit(max(int64(in.size)*10/3, leastLimit))
	}
}
