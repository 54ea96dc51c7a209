//go:build !amd64

package fft

func vectorKernels() []*kernel { return nil }
