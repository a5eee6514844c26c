//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakOf is the process's highest resident set size in bytes, or 0 if that is unknown.
func peakOf(state *os.ProcessState) int {
	used, ok := state.SysUsage().(*syscall.Rusage)
	switch {
	case !ok:
		return 0
	case runtime.GOOS == "darwin":
		return int(used.Maxrss)
	}
	return int(used.Maxrss) * 1024
}
