package fft

import (
	"fmt"
	"math/bits"
	"sync"
)

// precision holds the kernels and the plans of one type.
type precision[T Float] struct {
	// kernels are those that this processor can run, fastest first. The last is always plain Go, for any length.
	kernels []*kernel[T]
	plans   [RightAngle + 1][22]struct {
		once sync.Once
		plan *PlanOf[T]
	}
}

var double, single = precisions()

func precisions() (*precision[float64], *precision[float32]) {
	double, single := vectorKernels()
	return &precision[float64]{kernels: append(double, twin[float64](0))},
		&precision[float32]{kernels: append(single, twin[float32](0))}
}

func precisionOf[T Float]() *precision[T] {
	if p, ok := any(double).(*precision[T]); ok {
		return p
	}
	return any(single).(*precision[T])
}

// PlanFor returns the plan for a power of two up to MaxLength, making it at first use.
func PlanFor[T Float](length int, wrap Wrap) *PlanOf[T] {
	if length > MaxLength || bits.OnesCount(uint(length)) != 1 {
		panic(fmt.Sprintf("an FFT of length %d", length))
	}
	p := precisionOf[T]()
	cached := &p.plans[wrap][bits.TrailingZeros(uint(length))]
	cached.once.Do(func() {
		for _, k := range p.kernels {
			if cached.plan == nil && k.lanes()*k.lanes() <= length {
				cached.plan = newPlan(length, wrap, k)
			}
		}
	})
	return cached.plan
}

// SpeedOf returns roughly how many values one core takes through one level in a second, within its caches.
func SpeedOf[T Float]() float64 { return precisionOf[T]().kernels[0].speed }
