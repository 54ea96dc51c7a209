//go:build !amd64

package pairs

func vectorKernels[T Float]() []Kernel[T] { return nil }
