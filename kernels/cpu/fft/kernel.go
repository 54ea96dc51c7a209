package fft

import "math/cmplx"

// kernel is one instruction set's routines. Their lengths are positive multiples of a square of lanes.
type kernel struct {
	name                  string
	leafLevels            int
	speed                 float64
	forward, inverse      routines
	multiply, multiplyAdd func(to, x, y []float64)
}

type passFunc = func(re, im []float64, roots []complex128, span int)

type routines struct {
	// passes take each node of 2 or 4 spans through 1 or 2 levels.
	passes [2]passFunc
	// leaves takes each square through the levels that lie within a vector.
	leaves func(re, im []float64, roots []complex128, laneRoots []float64)
}

func (k *kernel) lanes() int { return 1 << k.leafLevels }

// kernels lists those that this processor can run, fastest first. The last is always plain Go, for any length.
func kernels() []*kernel { return append(vectorKernels(), twin(0)) }

var speed = kernels()[0].speed

// Speed returns roughly how many values one core takes through one level in a second, within its caches.
func Speed() float64 { return speed }

// twin does in plain Go what the assembly for vectors of 1<<leafLevels lanes does.
func twin(leafLevels int) *kernel {
	way := func(inverse bool) routines {
		pass := func(levels int) passFunc {
			return func(re, im []float64, roots []complex128, span int) {
				for length := span << levels; len(re) > 0; re, im = re[length:], im[length:] {
					butterflies(re[:length], im[:length], roots, levels, inverse)
					roots = roots[1<<levels/2:]
				}
			}
		}
		return routines{
			passes: [2]passFunc{pass(1), pass(2)},
			leaves: func(re, im []float64, roots []complex128, laneRoots []float64) {
				leaves(re, im, roots, laneRoots, leafLevels, inverse)
			},
		}
	}
	return &kernel{"Go", leafLevels, 0.4e9, way(false), way(true), multiply, multiplyAdd}
}

// butterflies takes one node through some levels.
func butterflies(re, im []float64, roots []complex128, levels int, inverse bool) {
	for step := range levels {
		level := step
		if inverse {
			level = levels - 1 - step
		}
		half := len(re) >> (level + 1)
		for child := range 1 << level {
			w := roots[(1<<level+child)/2]
			if child%2 == 1 {
				w = complex(imag(w), -real(w))
			}
			for i := 2 * child * half; i < (2*child+1)*half; i++ {
				a, b := complex(re[i], im[i]), complex(re[i+half], im[i+half])
				if inverse {
					a, b = a+b, (a-b)*cmplx.Conj(w)
				} else {
					a, b = a+w*b, a-w*b
				}
				re[i], im[i], re[i+half], im[i+half] = real(a), imag(a), real(b), imag(b)
			}
		}
	}
}

func leaves(re, im []float64, roots []complex128, laneRoots []float64, levels int, inverse bool) {
	lanes := 1 << levels
	for square := lanes * lanes; levels > 0 && len(re) > 0; re, im, roots = re[square:], im[square:], roots[lanes/2:] {
		if inverse {
			transpose(lanes, re, im)
		}
		for lane := range lanes {
			var own [4]complex128
			for slot := range lanes / 2 {
				at := 2*min(slot, 2)*lanes + lane // slots 0, 1, 2 and 3 are of levels 0, 1, 2 and 2
				own[slot] = roots[slot] * complex(laneRoots[at], laneRoots[at+lanes])
			}
			butterflies(re[lane*lanes:][:lanes], im[lane*lanes:][:lanes], own[:], levels, inverse)
		}
		if !inverse {
			transpose(lanes, re, im)
		}
	}
}

func transpose(side int, squares ...[]float64) {
	for _, v := range squares {
		for i := range side {
			for j := range i {
				v[i*side+j], v[j*side+i] = v[j*side+i], v[i*side+j]
			}
		}
	}
}

func multiply(to, x, y []float64) {
	for i, n := 0, len(to)/2; i < n; i++ {
		to[i], to[n+i] = x[i]*y[i]-x[n+i]*y[n+i], x[i]*y[n+i]+x[n+i]*y[i]
	}
}

func multiplyAdd(to, x, y []float64) {
	for i, n := 0, len(to)/2; i < n; i++ {
		to[i], to[n+i] = to[i]+(x[i]*y[i]-x[n+i]*y[n+i]), to[n+i]+(x[i]*y[n+i]+x[n+i]*y[i])
	}
}
