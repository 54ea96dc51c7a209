// Package widen converts small integers to float64, with vector instructions where the processor has them.
package widen

// step is how many values the vector routines take at once.
const step = 16

// Integer is a type whose values all fit int32.
type Integer interface {
	int8 | uint8 | int16 | uint16 | int32
}

// Integers sets each to[i] to from[i].
func Integers[T Integer](to []float64, from []T) {
	for i := vectorIntegers(to, from[:len(to)]); i < len(to); i++ {
		to[i] = float64(from[i])
	}
}
