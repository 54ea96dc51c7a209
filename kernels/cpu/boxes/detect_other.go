//go:build !amd64

package boxes

import "cuferry/kernels/cpu/pairs"

func vectorKernel[T pairs.Float](pairs.Term) (Kernel[T], bool) { return Kernel[T]{}, false }
