//go:build !unix

package main

import "os"

// peakOf is 0, for unknown: the state of a finished process has no peak here.
func peakOf(*os.ProcessState) int { return 0 }
