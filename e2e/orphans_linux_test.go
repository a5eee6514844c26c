//go:build e2e

package e2e

import "syscall"

// dieWithParent covers a panic or a timeout, which end the tests without running deferred calls.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
