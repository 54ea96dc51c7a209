package boxes

import (
	"golang.org/x/sys/cpu"

	"cuferry/kernels/cpu/pairs"
)

// Weights of 1 change no bit of a sum of squares.
var (
	sums32 = [pairs.Terms]func(*float32, int, *float32, *float32, *float32){
		pairs.Squares: squares32, pairs.WeightedSquares: squares32, pairs.Absolute: absolute32, pairs.Largest: largest32,
	}
	sums64 = [pairs.Terms]func(*float64, int, *float64, *float64, *float64){
		pairs.Squares: squares64, pairs.WeightedSquares: squares64, pairs.Absolute: absolute64, pairs.Largest: largest64,
	}
)

func vectorKernel[T pairs.Float](term pairs.Term) (Kernel[T], bool) {
	kernel, wide := any(Kernel[float64]{"AVX2", sums64[term], take64}).(Kernel[T])
	if !wide {
		kernel = any(Kernel[float32]{"AVX2", sums32[term], take32}).(Kernel[T])
	}
	return kernel, cpu.X86.HasAVX2 && cpu.X86.HasFMA
}
