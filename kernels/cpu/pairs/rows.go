package pairs

import "math"

// rowStep is how many values the vector routines for single rows take at once.
const rowStep = 16

// AnyOutside reports whether the magnitude of any finite value but zero is below least, or at least most.
func AnyOutside[T Float](values []T, least, most T) bool {
	done, found := vectorOutside(values[:len(values)/rowStep*rowStep], least, most)
	for _, v := range values[done:] {
		size := T(math.Abs(float64(v)))
		found = found || (size > 0 && size-size == 0 && (size < least || size >= most))
	}
	return found
}

// Divide divides each value in place.
func Divide(values []float64, divisor float64) {
	for k := vectorDivide(values[:len(values)/rowStep*rowStep], divisor); k < len(values); k++ {
		values[k] /= divisor
	}
}
