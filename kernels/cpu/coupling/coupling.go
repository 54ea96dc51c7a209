// Package coupling holds the CPU's inner loop for the wavelet bispectrum: the triple products of three transforms over a run
// of samples, where the third may be interpolated across frequency.
package coupling

import "unsafe"

// Run is the samples that a Routine takes. A row is their real parts, and then their imaginary parts.
const Run = 64

// Float is the type in which rows are stored and multiplied.
type Float interface{ float32 | float64 }

// Terms has four planes: the real and the imaginary parts of x y conj(z), and the powers of x y and of z.
type Terms[T Float] struct {
	Planes [4][Run]T
	Totals [4]T
}

// Routine fills the first two planes of terms and their totals, or all four. If there are weights, z is the sum of that many
// consecutive rows times them. Exchanging x and y changes no bit.
type Routine[T Float] func(terms *Terms[T], x, y, z *T, weights []T)

// AddTo adds to each sum the terms of its plane from one sample up to another, if there are any.
func (t *Terms[T]) AddTo(sums []T, from, to int) {
	for plane := range sums {
		if to-from == Run {
			sums[plane] += t.Totals[plane]
			continue
		}
		var sum T
		for i := from; i < to; i++ {
			sum += t.Planes[plane][i]
		}
		sums[plane] += sum
	}
}

// kernel is one instruction set's routines, without the powers and with them.
type kernel struct {
	name   string
	speed  float64
	double [2]Routine[float64]
	single [2]Routine[float32]
}

// kernels lists those that this processor can run, fastest first. The last is always the plain Go twin.
func kernels() []kernel {
	return append(vectorKernels(), kernel{
		"Go", 12e9, [2]Routine[float64]{products[float64], products[float64]}, [2]Routine[float32]{products[float32], products[float32]},
	})
}

var best = kernels()[0]

// Name returns the instruction set in use.
func Name() string { return best.name }

// BytesPerSecond returns roughly the multiply-adds that one core does in a second, times the size of their type.
func BytesPerSecond() float64 { return best.speed }

// Best returns the fastest routine that fills the powers too, or that need not.
func Best[T Float](powers bool) Routine[T] {
	routines, isDouble := any(best.double).([2]Routine[T])
	if !isDouble {
		routines = any(best.single).([2]Routine[T])
	}
	if powers {
		return routines[1]
	}
	return routines[0]
}

func products[T Float](terms *Terms[T], x, y, z *T, weights []T) {
	xs, ys, third := (*[2][Run]T)(unsafe.Pointer(x)), (*[2][Run]T)(unsafe.Pointer(y)), *(*[2][Run]T)(unsafe.Pointer(z))
	if len(weights) > 0 {
		third = [2][Run]T{}
	}
	for k, weight := range weights {
		row := &unsafe.Slice((*[2][Run]T)(unsafe.Pointer(z)), len(weights))[k]
		for i := range Run {
			third[0][i], third[1][i] = third[0][i]+weight*row[0][i], third[1][i]+weight*row[1][i]
		}
	}
	terms.Totals = [4]T{}
	for i := range Run {
		re := xs[0][i]*ys[0][i] - xs[1][i]*ys[1][i]
		im := T(xs[0][i]*ys[1][i]) + T(xs[1][i]*ys[0][i]) //nolint:unconvert // it prevents fusing
		zRe, zIm := third[0][i], third[1][i]
		for plane, term := range [4]T{re*zRe + im*zIm, im*zRe - re*zIm, re*re + im*im, zRe*zRe + zIm*zIm} {
			terms.Planes[plane][i] = term
			terms.Totals[plane] += term
		}
	}
}
