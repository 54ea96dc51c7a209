package neighbors

import (
	"math/bits"

	"cuferry/core/device"
)

func (s *search) cost() device.Cost {
	cost := s.Cost(false, s.distances.Bytes()+s.indices.Bytes())
	cost.CPUSeconds = s.cpuSeconds()
	cost.Waits = 2 * bits.Len(uint(s.Y.Rows/packSide)) // each round doubles the points seen
	// With so many points for each neighbour, nearly all the work is the filter's.
	if s.IsSumOfSquares() && s.Dims() <= filterDims && s.X.Rows >= packSide && s.Y.Rows >= 1000*s.k {
		cost.GPUInstructions, cost.Float64 = cost.GPUInstructions/2, false
	}
	return cost
}
