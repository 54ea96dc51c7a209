//go:build !amd64

package coupling

func vectorKernels() []kernel { return nil }
