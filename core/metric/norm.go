package metric

import (
	"math"
	"slices"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/boxes"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

// A norm is a metric that grows with the size of each difference of the prepared rows. A search may then rule out a whole
// box of points by its corner: the point of the box that is nearest to the query in every dimension.
//
// Claim: no point p of a box has a computed distance from the query q that comes before the box's bound, with NaN last.
//
//  1. A point with a NaN coordinate is last anyway. For any other p, and a finite q, the corner c has |q-c| ≤ |q-p| in
//     each dimension. Where q is infinite, c is the far side of the box, so q-c is NaN only if every q-p is.
//  2. Rounding is monotone, and so is each later step in all its operands, since no weight is negative or infinite:
//     the difference, the products, the sum or maximum in the same order, the root, the formulas half and rescaled, and
//     the rounding to float32. So the distance of c, by the same arithmetic, is a bound. These steps can merge different
//     sums into one distance, which the index then decides. So a search compares only finished distances, and of a box
//     whose bound ties with its threshold it asks the least index.
//  3. The formulas minkowski and arc take powers or a series, which are not monotone to the last bit. But each is within
//     a relative ε of a monotone function of what step 2 covers, but for underflow and overflow at its very end. So the
//     bound is Shrink ≤ 1-4ε times the corner's distance, less the least normal number. A distance that has overflowed
//     counts as the largest number, unless the first sum has too. A box that is a single point needs no such margin.
//     For minkowski, a lower bound on that monotone function may stand for the corner's distance: see Ruler.takeRoots.
//  4. Repairs split the pairs by their first distance, which is monotone, into tiny, ordinary and huge ones. Each class has
//     an arithmetic of its own that is monotone too: scaling and the floor keep the order of coordinates, and one that
//     overflows in a tiny pair is the same in q, c and p. Now p is in the class of c or a later one. An ordinary distance
//     is at least Tiny, and a huge one at least Huge, so the bound is cut off at the start of the next class.

// Norm describes such a metric, for points of at most boxes.MostDims dimensions.
type Norm struct {
	cuda.Norm
	passes []pass
}

const (
	// normMargin is over 4ε, in units of the rounding, for minkowski with p ≥ 1 and for arc: see their bounds in cuferry.h.
	normMargin = 256
	// Below leastNormPower, a ratio that underflows can have a power that counts.
	leastNormPower = 0.25
)

// Norm returns the metric as one, if it is. Before the problem is prepared, only the term, the formula and the root hold.
func (p Problem) Norm() (n Norm, ok bool) {
	term, summed := map[pairs.Term]cuda.NormTerm{
		pairs.Squares: cuda.NormTermSquares, pairs.WeightedSquares: cuda.NormTermSquares,
		pairs.Absolute: cuda.NormTermAbsolute, pairs.Largest: cuda.NormTermLargest,
	}[p.passes[0].term]
	if !summed || p.Dims() < 1 || p.Dims() > boxes.MostDims {
		return n, false
	}
	n.passes = p.passes
	n.Term, n.Formula, n.Root, n.Narrow, n.Constant, n.Shrink = term, p.formula, p.root, p.Narrow, p.constant, 1
	if fill(n.Weights[:], 1); p.weights.Rows > 0 && !p.passes[0].unweighted {
		p.weights.load(n.Weights[:p.Dims()], 0, 0)
	}
	switch margin := normMargin * p.workingLimits().rounding; p.formula {
	case asSummed, half, rescaled:
	case arc:
		n.Shrink -= margin
	case minkowski:
		power := p.passes[1].a
		if n.Shrink -= margin / min(power, 1); power < leastNormPower || (power < 1 && p.weighted()) {
			return n, false
		}
	default:
		return n, false
	}
	finite := !slices.ContainsFunc(n.Weights[:], func(w float64) bool { return !(w <= math.MaxFloat64) })
	return n, finite && (!p.Repairs || p.addRepairs(&n))
}

// addRepairs reports whether the prepared rows have lost nothing that a repair needs. Without a scale, a huge distance is
// settled by the first attempt of newRepair, and a tiny one by the last.
func (p Problem) addRepairs(n *Norm) bool {
	r, overflow := newRepair(p), 0x1p64
	if p.Wide() {
		overflow = 0x1p512
	}
	last := r.attempts[len(r.attempts)-1]
	n.Repairs, n.Tiny, n.Huge = true, r.tiny, overflow*(1-normMargin*p.workingLimits().rounding)
	n.RepairScale, n.RepairFloor = math.Ldexp(1, last.exponent), last.X.scaling.floor
	return p.scale == 0 && !slices.ContainsFunc(p.exponents, func(e int32) bool { return e != 0 && e != dropped })
}

// OnCPU returns the norm as a walk on the CPU takes it, for points of that many dimensions. With one, the second sum of
// minkowski is exactly 1 there, so the distance is the first sum.
func (n Norm) OnCPU(dims int) Norm {
	if n.Formula == minkowski && dims == 1 {
		n.passes, n.Formula, n.Shrink = n.passes[:1], asSummed, 1
	}
	return n
}

// FirstTerm returns the term of the first sum.
func (n *Norm) FirstTerm() pairs.Term { return n.passes[0].term }

// OneSum reports whether the distance follows from the first sum alone, by Finish.
func (n *Norm) OneSum() bool { return len(n.passes) == 1 && !n.Repairs }

// Stretch returns what the weights multiply a length by in each dimension.
func (n *Norm) Stretch() [boxes.MostDims]float64 {
	factors := n.Weights
	for dim := 0; dim < len(factors) && n.Term == cuda.NormTermSquares; dim++ {
		factors[dim] = math.Sqrt(factors[dim])
	}
	return factors
}

// Finish turns the only sum into the distance, short of narrowing it.
func Finish[T pairs.Float](n *Norm, sum T) T {
	if n.Root {
		sum = T(math.Sqrt(float64(sum)))
	}
	if n.Formula != asSummed {
		one := [1]T{sum}
		concludeEach(n.Formula, n.Constant, one[:], 1, 1)
		return one[0]
	}
	return sum
}

// FinishAll is Finish of each sum of a group.
func FinishAll[T pairs.Float](n *Norm, sums *[boxes.Width]T) {
	if n.Root {
		for i, sum := range sums {
			sums[i] = T(math.Sqrt(float64(sum)))
		}
	}
	if n.Formula != asSummed {
		conclude(n.Formula, n.Constant, sums[:], len(sums), 0)
	}
}

// Shrunk allows the margin of step 3 on the distance of a corner, which must not have overflowed.
func Shrunk[T pairs.Float](n *Norm, distance T) T {
	least, _ := rangeOf[T]()
	if distance = distance*T(n.Shrink) - least; distance < 0 { // which is quicker than max, and keeps a NaN too
		return 0
	}
	return distance
}

// rangeOf returns the least and the largest normal number.
func rangeOf[T pairs.Float]() (least, most T) {
	leastNormal, largest := limits32.leastNormal, math.MaxFloat32
	if unsafe.Sizeof(least) == 8 {
		leastNormal, largest = limits64.leastNormal, math.MaxFloat64
	}
	return T(leastNormal), T(largest)
}

// ReadAs fills values with a prepared row in host memory, as the kernels of a working type get it.
func (s Points) ReadAs(working array.DType, row int, values []float64) {
	if s.load(values, row, 0); working == array.Float32 && s.change != nil {
		for k, v := range values {
			values[k] = float64(float32(v))
		}
	}
}

// Read fills a dense matrix of either floating-point type with prepared rows in host memory, from one on.
func (s Points) Read(top int, to array.Matrix) { s.read(top, 0, to) }
