//go:build !amd64

package pairs

func vectorKernels[T Float](Term) []Kernel[T] { return nil }

func vectorSkip[T Float]([]T, T) int { return 0 }
