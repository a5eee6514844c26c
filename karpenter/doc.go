// Package karpenter compares where tolerate places pods on NodePools with Karpenter's own scheduling package.
// It is a module of its own, and runs the binary, because Karpenter pins another k8s.io/api. Run it with `make karpenter`.
package karpenter
