package neighbors

import (
	"math"
	"slices"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/kernels/cpu/pairs"
)

// On the CPU a float32 dot product rules out most points. Those that it lets through are measured with the bits of the
// direct method, so it can change no answer, provided that it never rules out a pair within the query's threshold.
//
// Let u = 2^-24, and d be the number of columns. Packing takes a centre from each row, multiplies its columns by the roots
// of their weights and by a power of two, and rounds to float32. Let a be a packed query and b a packed point, with squared
// norms A and B. The kernel starts from gB, adds a·b, and rules the pair out if that is below -gA - reach. To first order:
//
//   - The norms err by du times themselves, and g, its products and the difference with the reach by u each. With |g| ≤ 1/2
//     that is (d/2 + 3/2)u(A+B), besides u|reach|, which the reach allows for.
//   - No partial sum exceeds B/2 + |a||b| ≤ A+B, so the multiply-adds err by (d+1)u(A+B), fused or not.
//
// For a sum of squares, let D² be the exact sum times the square of the power of two. Each packed value has three
// roundings, so |a-b| ≤ D + 3u(|a|+|b|), and |a-b|² ≤ D² + 12u(A+B). Hence a·b ≥ (1/2 - 6u)(A+B) - D²/2. With
// g = slack - 1/2 and a reach of at least D²/2, the pair passes if slack ≥ (3d/2 + 17/2)u.
//
// For a dot product the centre is 0, and the two sets have their own powers of two. Let P be the direct method's sum times
// both. It errs by at most (d+2)u|a||b|, and packing by 2u|a||b|, so a·b ≥ P - (d/2 + 2)u(A+B). With g = slack and a reach of
// at least -P, the pair passes if slack ≥ (d+4)u, since the norms and the start hardly count.
//
// slackFor leaves room for the higher orders, as du ≤ 2^-10. Underflow adds less than u(A+B) + 2^-130, and the reach
// has 2^-120 for it. A row that is not finite, or so large that a sum here or a direct dot product could overflow, starts
// from NaN, and all its pairs pass. So the centre and the powers of two may be anything: they only decide how much passes.
//
// A count needs no distance of a pair that is surely within the radius. All the errors above are bounded on both sides. So
// with L = -gA - (the kernel's sum), both D²/2 and -P are at most L + 2 slack (A+B), where A+B is the two starts divided by g.
// If that is at most the reach of the summer's SureSum, the pair is counted without being measured. A NaN start prevents it.

// mostProductDims keeps the slack small, and a strip of packed queries within mostPackedQueries.
const mostProductDims = 1 << 14

func slackFor(dims int) float64 { return float64(2*dims+16) * 0x1p-24 }

// rootsOf returns the square roots of the weights, or nil if a nonzero weight is outside the limits that the proof needs.
// That happens only for a column without variance.
func rootsOf[T pairs.Float](weights []T) []T {
	roots := make([]T, len(weights))
	for k, weight := range weights {
		if usable := weight == 0 || (weight >= 0x1p-40 && weight <= 0x1p40); !usable {
			return nil
		}
		roots[k] = T(math.Sqrt(float64(weight)))
	}
	return roots
}

// packing is how one set's rows become float32.
type packing[T pairs.Float] struct {
	centre, factors []T // padded for pairs.Pack
	exponent        int
	gain, most      float32
}

// scaleBy sets the factors to the roots times 2^exponent. It clamps the exponent, so that the factors are normal numbers.
func (p *packing[T]) scaleBy(roots []T, exponent int) {
	limit := 60
	if array.SizeOf[T]() == 8 {
		limit = 500
	}
	p.exponent = max(-limit, min(exponent, limit))
	power := T(math.Ldexp(1, p.exponent))
	for k, root := range roots {
		p.factors[k] = root * power
	}
	clear(p.factors[len(roots):])
}

// pack packs some contiguous rows into the rows of to, and sets for each the value that its sums start from.
func (p *packing[T]) pack(to, starts []float32, pitch int, rows array.Matrix) {
	pairs.BestPack[T]()(to, starts[:rows.Rows], pitch, (*byte)(rows.Base), int(rows.RowStride), rows.Cols, p.centre, p.factors, p.gain, p.most)
}

// frame is how a block of queries, and the points that it meets, are packed.
type frame[T pairs.Float] struct {
	summer          *metric.ListSummer[T]
	queries, points packing[T]
	// reachFactor turns the summer's MostSum into the reach.
	reachFactor float64
}

func (f *frame[T]) layOut(memory *scratch, dims int) {
	padded := array.RoundUp(dims, pairs.PackStep)
	centre := takeSlice[T](memory, padded)
	f.queries = packing[T]{centre: centre, factors: takeSlice[T](memory, padded)}
	f.points = packing[T]{centre: centre, factors: takeSlice[T](memory, padded)}
}

// fit chooses the centre and the scales from a block of queries and some points. The slack grows with the distance from the
// centre, and the points that matter are near the queries, so the centre is put among the queries.
func (f *frame[T]) fit(summer *metric.ListSummer[T], roots []T, slack float64, queries, points array.Matrix) {
	const mostNorm = 0x1p120
	f.summer = summer
	centre, both := f.points.centre, [...]*packing[T]{&f.queries, &f.points}
	clear(centre)
	if !summer.IsDot() {
		findMiddle(centre, sampleOf[T](queries))
		exponent := -spreadExponent(centre, roots, sampleOf[T](points))
		for _, p := range both {
			p.scaleBy(roots, exponent)
			p.gain, p.most = float32(slack-0.5), mostNorm
		}
		f.reachFactor = math.Ldexp(1, 2*f.points.exponent-1)
		return
	}
	largest := math.MaxFloat32
	if summer.Wide() && !summer.Narrow {
		largest = math.MaxFloat64
	}
	for i, rows := range [...]array.Matrix{queries, points} {
		p := both[i]
		p.scaleBy(roots, -spreadExponent(centre, roots, sampleOf[T](rows)))
		p.gain, p.most = float32(slack), float32(min(mostNorm, math.Ldexp(largest, 2*p.exponent-2)))
		if p.most < 0x1p-100 { // a norm that has underflowed would prove nothing
			p.most = 0
		}
	}
	f.reachFactor = math.Ldexp(1, f.queries.exponent+f.points.exponent)
}

// need returns the least sum with which a pair passes, given the query's start and threshold.
func (f *frame[T]) need(start float32, threshold T) float32 {
	reach := f.summer.MostSum(float64(threshold)) * f.reachFactor
	return float32(-float64(start) - (reach + math.Abs(reach)*0x1p-22 + 0x1p-120))
}

// sureGain returns 2 slack / g. A pair is surely within the radius if its sum, less the sure gain times its point's start, is at
// least its query's sureNeed.
func (f *frame[T]) sureGain(slack float64) float64 { return 2 * slack / float64(f.points.gain) }

func (f *frame[T]) sureNeed(start float32, radius T, gain float64) float64 {
	reach := f.summer.SureSum(float64(radius)) * f.reachFactor
	return (gain-1)*float64(start) - (reach - 0x1p-120)
}

// sampledRows is enough for a median to ignore an outlier or two.
const sampledRows = 5

func sampleOf[T pairs.Float](rows array.Matrix) (sample [sampledRows][]T) {
	for i := range sample {
		sample[i] = array.RowOf[T](rows, (2*i+1)*rows.Rows/(2*sampledRows))
	}
	return sample
}

// findMiddle sets each column's median, where that is finite.
func findMiddle[T pairs.Float](centre []T, sample [sampledRows][]T) {
	for k := range sample[0] {
		var column [sampledRows]T
		for i, row := range sample {
			column[i] = row[k]
		}
		slices.Sort(column[:])
		if median := column[sampledRows/2]; median-median == 0 {
			centre[k] = median
		}
	}
}

// spreadExponent finds each sampled row's largest weighted difference from the centre, and returns the binary exponent of
// the median of those that are not 0.
func spreadExponent[T pairs.Float](centre, roots []T, sample [sampledRows][]T) int {
	spreads := make([]float64, 0, sampledRows)
	for _, row := range sample {
		spread := 0.0
		for k, v := range row {
			if size := math.Abs(float64((v - centre[k]) * roots[k])); size > spread && size <= math.MaxFloat64 {
				spread = size
			}
		}
		if spread > 0 {
			spreads = append(spreads, spread)
		}
	}
	if len(spreads) == 0 {
		return 0
	}
	slices.Sort(spreads)
	_, exponent := math.Frexp(spreads[len(spreads)/2])
	return exponent
}
