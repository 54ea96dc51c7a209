package pairs

import "math"

// rowStep is how many values the vector routine of AnyOutside takes at once.
const rowStep = 16

// AnyOutside reports whether the magnitude of any finite value but zero is below least, or at least most.
func AnyOutside[T Float](values []T, least, most T) bool {
	done, found := vectorOutside(values[:len(values)/rowStep*rowStep], least, most)
	if done > 0 && done < len(values) && !found { // the last step may overlap the one before
		_, found = vectorOutside(values[len(values)-rowStep:], least, most)
		return found
	}
	for _, v := range values[done:] {
		size := T(math.Abs(float64(v)))
		found = found || (size > 0 && size-size == 0 && (size < least || size >= most))
	}
	return found
}

// Divide divides each value in place.
func Divide(values []float64, divisor float64) {
	for k := vectorDivide(wholeVectors(values), divisor); k < len(values); k++ {
		values[k] /= divisor
	}
}

// Subtract takes a number off each value in place.
func Subtract(values []float64, number float64) {
	for k := vectorSubtract(wholeVectors(values), number); k < len(values); k++ {
		values[k] -= number
	}
}

// Moments adds each column's values less its centre to its sum, and their rounded squares to its squares, in the order
// of the rows. The values are dense rows, at least one, that are as long as the sums.
func Moments(sums, squares, centre, values []float64) {
	cols := len(sums)
	for k := vectorMoments(wholeVectors(sums), squares[:cols], centre[:cols], values, cols); k < cols; k++ {
		sum, square := sums[k], squares[k]
		for i := k; i < len(values); i += cols {
			v := values[i] - centre[k]
			sum, square = sum+v, square+float64(v*v)
		}
		sums[k], squares[k] = sum, square
	}
}
