//go:build !amd64

package taps

func vectorKernels() []kernel { return nil }
