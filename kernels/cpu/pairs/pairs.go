// Package pairs holds the CPU's inner loops for distances between every pair of rows.
package pairs

import "math"

// Run is the most columns that one call sums. It is part of the accuracy contract in cuferry.h, and equals
// RUN in kernels/cuda/distance.cu.
const Run = 256

// XPitch is the distance in elements between the packed rows of x. Being over Run, it keeps the rows of a
// block out of each other's cache sets.
const XPitch = Run + 16

// Float is an element type of distances.
type Float interface{ float32 | float64 }

// Kernel is one instruction set's routines for one element type.
type Kernel[T Float] struct {
	Name string
	// Rows x Cols is the block of pairs that stays in registers.
	Rows, Cols int
	// Speed is roughly the (pair, column) terms that one core sums in a second, for choosing a device.
	Speed float64
	// Squares sums squared differences for blocks*Rows rows of x against a strip of Cols rows of y:
	//
	//	sums[i*pitch+j] = Σ (x[i*XPitch+k] - y[k*Cols+j])², in the order k = 0 ... depth-1
	//
	// blocks and depth must be positive.
	Squares func(x, y, sums []T, pitch, blocks, depth int)
	// Roots replaces each value by its square root. Their number must be a positive multiple of Cols.
	Roots func(values []T)
}

// Kernels lists those that this processor can run, fastest first. The last is always the plain Go twin.
func Kernels[T Float]() []Kernel[T] {
	twin := Kernel[T]{Name: "Go", Rows: twinRows, Cols: twinCols, Speed: 2e9, Squares: squares[T], Roots: roots[T]}
	return append(vectorKernels[T](), twin)
}

var best32, best64 = Kernels[float32]()[0], Kernels[float64]()[0]

// Best returns the fastest kernel that this processor can run.
func Best[T Float]() Kernel[T] {
	if kernel, ok := any(&best64).(*Kernel[T]); ok {
		return *kernel
	}
	return *any(&best32).(*Kernel[T])
}

const twinRows, twinCols = 2, 4

func squares[T Float](x, y, sums []T, pitch, blocks, depth int) {
	for i := 0; i < blocks*twinRows; i += twinRows {
		var s00, s01, s02, s03, s10, s11, s12, s13 T
		upper, lower := x[i*XPitch:][:depth], x[(i+1)*XPitch:][:depth]
		for k, a := range upper {
			b, c := lower[k], (*[twinCols]T)(y[k*twinCols:])
			s00, s01, s02, s03 = s00+square(a-c[0]), s01+square(a-c[1]), s02+square(a-c[2]), s03+square(a-c[3])
			s10, s11, s12, s13 = s10+square(b-c[0]), s11+square(b-c[1]), s12+square(b-c[2]), s13+square(b-c[3])
		}
		*(*[twinCols]T)(sums[i*pitch:]) = [twinCols]T{s00, s01, s02, s03}
		*(*[twinCols]T)(sums[(i+1)*pitch:]) = [twinCols]T{s10, s11, s12, s13}
	}
}

func square[T Float](v T) T { return v * v }

func roots[T Float](values []T) {
	for i, v := range values {
		values[i] = T(math.Sqrt(float64(v)))
	}
}
