//go:build !amd64

package fft

func vectorKernels() (double []*kernel[float64], single []*kernel[float32]) { return nil, nil }
