package pairs

import "unsafe"

// ListedGroup is how many pairs a Listed takes at once.
const ListedGroup = 8

// Listed sums a term for a list of pairs, with the very bits of the same kernel's Sum. The rows of pair i lie xs[i]
// and ys[i] bytes from x and y, and have 1 to Run columns. All three lists have the same length, a positive multiple of
// ListedGroup. The weights go on to a multiple of 4, with finite values.
type Listed[T Float] func(x, y *byte, xs, ys []int, weights, sums []T, depth int, a, b T)

// listedBy gives each pair a block of a Go twin to itself, since the compiler decides what that fuses.
func listedBy[T Float](sum Sum[T]) Listed[T] {
	return func(x, y *byte, xs, ys []int, weights, sums []T, depth int, a, b T) {
		rows, strip, block := make([]T, twinRows*XPitch), make([]T, depth*twinCols), make([]T, twinRows*twinCols)
		for pair := range sums {
			copy(rows, rowAt[T](x, xs[pair], depth))
			for k, v := range rowAt[T](y, ys[pair], depth) {
				strip[k*twinCols] = v
			}
			sum(rows, strip, weights, block, block, twinCols, 1, depth, a, b)
			sums[pair] = block[0]
		}
	}
}

func rowAt[T Float](base *byte, offset, length int) []T {
	return unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(base), offset)), length)
}
