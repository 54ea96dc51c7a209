package array

import (
	"math"
	"sync/atomic"
)

// Peaks has the bits of the largest magnitude in each of some sets, as kernels keep them. Magnitudes have the order of their
// bits, and NaN is above all others.
type Peaks []uint64

// At returns one peak.
func (p Peaks) At(set int) float64 { return math.Float64frombits(p[set]) }

// Raise may be called by many threads at once.
func (p Peaks) Raise(set int, magnitude float64) {
	for bits := math.Float64bits(magnitude); ; {
		if known := atomic.LoadUint64(&p[set]); known >= bits || atomic.CompareAndSwapUint64(&p[set], known, bits) {
			return
		}
	}
}
