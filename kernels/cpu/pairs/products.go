package pairs

import "math"

const (
	// PackStep is how many columns a Pack takes at once.
	PackStep = 8
	// MostPoints is a multiple of every ProductKernel's Points.
	MostPoints = 24
	// MostQueries is a multiple of every ProductKernel's Queries.
	MostQueries = 32
)

// Pack rounds rows that lie stride bytes apart to float32, one for each of the starts:
//
//	to[i*pitch+k] = (row[k] - centre[k]) * factors[k]
//	starts[i]     = gain * Σ to[i*pitch+k]², or NaN unless that sum is below most
//
// The sum is in float32, in any order. centre and factors go on to a multiple of PackStep with zeros, and so may each row of to.
type Pack[T Float] func(to, starts []float32, pitch int, from *byte, stride, depth int, centre, factors []T, gain, most float32)

// BestPack returns the fastest that this processor can run.
func BestPack[T Float]() Pack[T] {
	if vector := vectorPack[T](); vector != nil {
		return vector
	}
	return pack[T]
}

func pack[T Float](to, starts []float32, pitch int, from *byte, stride, depth int, centre, factors []T, gain, most float32) {
	for i := range starts {
		var norm float32
		for k, v := range rowAt[T](from, i*stride, depth) {
			packed := float32((v - centre[k]) * factors[k])
			to[i*pitch+k], norm = packed, norm+packed*packed
		}
		if starts[i] = gain * norm; !(norm < most) {
			starts[i] = float32(math.NaN())
		}
	}
}

// Products tests blocks*Points packed points against a strip of Queries queries. A pair passes unless
//
//	starts[i] + Σ points[i*pitch+k] * queries[k*Queries+j] < needs[j]
//
// so a NaN passes, or unless bit j of live is clear. It returns how many points have a pair that does, and lists them in
// hits, which has room for all. blocks and depth must be positive. Unless sums is nil, sums[i*Queries+j] gets the left side.
//
// For each column of each block it may prefetch the address ahead, which need not be valid, and which moves on by step.
type Products func(queries, needs, points, starts, sums []float32, pitch, blocks, depth int, live uint64, hits []uint64, ahead uintptr, step int) int

// Hit takes one of the hits apart. The queries have a bit each.
func Hit(hit uint64) (point int, queries uint32) { return int(hit >> 32), uint32(hit) }

// ProductKernel is a Products for one instruction set and width of strip.
type ProductKernel struct {
	Name string
	// Points x Queries is the block of pairs that stays in registers.
	Points, Queries int
	// Speed is roughly the multiply-adds that one core does in a second.
	Speed    float64
	Products Products
}

// productKernels has those that this processor can run, narrowest first. The first is always the plain Go twin.
var productKernels = append([]ProductKernel{{"Go", 1, 1, 1e9, products}}, vectorProducts()...)

// ProductsFor returns the narrowest kernel that holds that many queries, or else the widest.
func ProductsFor(queries int) *ProductKernel {
	for i := 1; i < len(productKernels); i++ {
		if productKernels[i].Queries >= queries {
			return &productKernels[i]
		}
	}
	return &productKernels[len(productKernels)-1]
}

func products(query, needs, points, starts, sums []float32, pitch, blocks, depth int, live uint64, hits []uint64, _ uintptr, _ int) (found int) {
	for i, sum := range starts[:blocks] {
		for k, v := range points[i*pitch:][:depth] {
			sum += v * query[k]
		}
		if sums != nil {
			sums[i] = sum
		}
		if !(sum < needs[0]) && live&1 != 0 {
			hits[found], found = uint64(i)<<32|1, found+1
		}
	}
	return found
}
