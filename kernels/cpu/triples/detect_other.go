//go:build !amd64

package triples

func vectorKernels() []*Kernel { return nil }
