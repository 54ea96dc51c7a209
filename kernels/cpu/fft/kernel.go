package fft

import "math/bits"

// kernel is one instruction set's routines. Their lengths are positive multiples of a square of lanes.
type kernel[T Float] struct {
	name                  string
	leafLevels            int
	speed                 float64
	forward, inverse      routines[T]
	multiply, multiplyAdd func(to, x, y []T)
}

// routines take each root as its real part and then its imaginary part.
type routines[T Float] struct {
	// radix2 and radix4 take each node of 2 or 4 spans through 1 or 2 levels.
	radix2, radix4 func(re, im, roots []T, span int)
	// leaves takes each square through the levels that lie within a vector.
	leaves func(re, im, roots, laneRoots []T)
}

const maxLanes = 16

func (k *kernel[T]) lanes() int { return 1 << k.leafLevels }

// twin does in plain Go what the assembly for vectors of 1<<leafLevels lanes does.
func twin[T Float](leafLevels int) *kernel[T] {
	way := func(inverse bool) routines[T] {
		pass := func(levels int) func(re, im, roots []T, span int) {
			return func(re, im, roots []T, span int) {
				for length := span << levels; len(re) > 0; re, im = re[length:], im[length:] {
					butterflies(re[:length], im[:length], roots, levels, inverse)
					roots = roots[1<<levels:]
				}
			}
		}
		return routines[T]{pass(1), pass(2), func(re, im, roots, laneRoots []T) {
			leaves(re, im, roots, laneRoots, leafLevels, inverse)
		}}
	}
	return &kernel[T]{"Go", leafLevels, 0.4e9, way(false), way(true), multiply[T], multiplyAdd[T]}
}

// times multiplies two complex numbers.
func times[T Float](aRe, aIm, bRe, bIm T) (re, im T) { return aRe*bRe - aIm*bIm, aRe*bIm + aIm*bRe }

// butterflies takes one node through some levels.
func butterflies[T Float](re, im, roots []T, levels int, inverse bool) {
	for step := range levels {
		level := step
		if inverse {
			level = levels - 1 - step
		}
		half := len(re) >> (level + 1)
		for child := range 1 << level {
			at := (1<<level + child) &^ 1
			wRe, wIm := roots[at], roots[at+1]
			if child%2 == 1 {
				wRe, wIm = wIm, -wRe
			}
			for i := 2 * child * half; i < (2*child+1)*half; i++ {
				aRe, aIm, bRe, bIm := re[i], im[i], re[i+half], im[i+half]
				if inverse {
					re[i], im[i] = aRe+bRe, aIm+bIm
					re[i+half], im[i+half] = times(aRe-bRe, aIm-bIm, wRe, -wIm)
				} else {
					bRe, bIm = times(wRe, wIm, bRe, bIm)
					re[i], im[i], re[i+half], im[i+half] = aRe+bRe, aIm+bIm, aRe-bRe, aIm-bIm
				}
			}
		}
	}
}

func leaves[T Float](re, im, roots, laneRoots []T, levels int, inverse bool) {
	lanes := 1 << levels
	for square := lanes * lanes; levels > 0 && len(re) > 0; re, im, roots = re[square:], im[square:], roots[lanes:] {
		if inverse {
			transpose(lanes, re, im)
		}
		for lane := range lanes {
			var own [maxLanes]T
			for slot := range lanes / 2 {
				at := 2*bits.Len(uint(slot))*lanes + lane // the slot's level
				own[2*slot], own[2*slot+1] = times(roots[2*slot], roots[2*slot+1], laneRoots[at], laneRoots[at+lanes])
			}
			butterflies(re[lane*lanes:][:lanes], im[lane*lanes:][:lanes], own[:], levels, inverse)
		}
		if !inverse {
			transpose(lanes, re, im)
		}
	}
}

func transpose[T Float](side int, squares ...[]T) {
	for _, v := range squares {
		for i := range side {
			for j := range i {
				v[i*side+j], v[j*side+i] = v[j*side+i], v[i*side+j]
			}
		}
	}
}

func multiply[T Float](to, x, y []T) {
	for i, n := 0, len(to)/2; i < n; i++ {
		to[i], to[n+i] = times(x[i], x[n+i], y[i], y[n+i])
	}
}

func multiplyAdd[T Float](to, x, y []T) {
	for i, n := 0, len(to)/2; i < n; i++ {
		re, im := times(x[i], x[n+i], y[i], y[n+i])
		to[i] += re
		to[n+i] += im
	}
}
