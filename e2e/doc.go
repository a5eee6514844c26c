// Package e2e tests the built binary under real hosts (Helm, kustomize, kubectl, kpt) and against
// a real control plane on loopback. The tests are behind the build tag e2e: run `make e2e`.
//
// A test gets an isolated home and working directory from newSandbox, and the shared control plane
// from useCluster. A program that is missing fails the test.
package e2e
