// Package widen converts small integers and float16 to float64, with vector instructions where the processor has them.
package widen

import "math"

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

// Half returns the value of the bits of a float16.
func Half(bits uint16) float64 {
	const infinity = 0x7c00
	sign, magnitude := uint64(bits>>15)<<63, uint64(bits&0x7fff)
	switch {
	case magnitude >= infinity:
		return math.Float64frombits(sign | 0x7ff<<52 | magnitude<<42)
	case magnitude >= 0x400:
		return math.Float64frombits(sign | (magnitude<<42 + (1023-15)<<52))
	default:
		return math.Float64frombits(sign | math.Float64bits(float64(magnitude)*0x1p-24))
	}
}

// Halves sets each to[i] to Half(from[i]).
func Halves(to []float64, from []uint16) {
	for i := vectorHalves(to, from[:len(to)]); i < len(to); i++ {
		to[i] = Half(from[i])
	}
}

// Singles is Halves into float32, which holds every float16 too.
func Singles(to []float32, from []uint16) {
	for i := vectorSingles(to, from[:len(to)]); i < len(to); i++ {
		to[i] = float32(Half(from[i]))
	}
}

// Bytes is Integers into float32.
func Bytes[T int8 | uint8](to []float32, from []T) {
	for i := vectorBytes(to, from[:len(to)]); i < len(to); i++ {
		to[i] = float32(from[i])
	}
}
