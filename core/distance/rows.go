package distance

import (
	"math"
	"slices"
	"sort"

	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

// The transforms that prepare a row.

// weightRange is how far from 1 the weight of a square may be, by the time that the kernels see it.
const weightRange = 0x1p20

// balance moves powers of two from any extreme weights into their columns, which is exact.
func balance(memory *pipeline.Loans, weights []float64) (transform, error) {
	extreme := func(w float64) bool {
		return (w > 0 && w < 1/weightRange) || (w > weightRange && w <= math.MaxFloat64)
	}
	if !slices.ContainsFunc(weights, extreme) {
		return nil, nil
	}
	factors, err := pipeline.Borrow[float64](memory, len(weights))
	if err != nil {
		return nil, err
	}
	for k, w := range weights {
		if factors[k] = 1; extreme(w) {
			// The weight keeps what it may, so that the column stays as far from overflow as it can.
			_, exponent := math.Frexp(w)
			moved := (exponent - max(-18, min(exponent, 18))) / 2
			factors[k], weights[k] = math.Ldexp(1, moved), math.Ldexp(w, -2*moved)
		}
	}
	return func(row, _ []float64) { multiply(row, factors) }, nil
}

func multiply(row, factors []float64) {
	for k, factor := range factors {
		row[k] *= factor
	}
}

// bringNearOne scales a row by a power of two, so that no sum of its values or their squares leaves the range.
func bringNearOne(row []float64) {
	var top uint64
	for _, v := range row {
		top = max(top, math.Float64bits(v)&^(1<<63))
	}
	if _, exponent := math.Frexp(math.Float64frombits(top)); exponent < -100 || exponent > 100 {
		for k, v := range row {
			row[k] = math.Ldexp(v, -exponent)
		}
	}
}

// unitVectors makes rows whose dot products are the cosines. One that has no direction becomes NaN.
func unitVectors(memory *pipeline.Loans, kind preparation, weights []float64) (transform, error) {
	roots, err := pipeline.Borrow[float64](memory, len(weights))
	if err != nil {
		return nil, err
	}
	bringNearOne(weights)
	heaviest, all := 0, weightedSum(weights, nil)
	for k, w := range weights {
		if roots[k] = math.Sqrt(w); w > weights[heaviest] {
			heaviest = k
		}
	}
	return func(row, spare []float64) {
		if kind == rankedUnit {
			toRanks(row, spare)
		}
		if kind != unit {
			// Taking off one of its values first makes a constant row exactly 0, and keeps the digits of one far out.
			bringNearOne(row)
			subtract(row, row[heaviest])
			if weights == nil {
				subtract(row, weightedSum(row, nil)/float64(len(row)))
			} else {
				subtract(row, weightedSum(row, weights)/all)
			}
		}
		if weights != nil {
			bringNearOne(row)
			multiply(row, roots)
		}
		bringNearOne(row)
		divide(row, math.Sqrt(weightedSum(row, row)))
	}, nil
}

func subtract(row []float64, value float64) {
	for k := range row {
		row[k] -= value
	}
}

func divide(row []float64, divisor float64) {
	for k := range row {
		row[k] /= divisor
	}
}

// toRanks gives equal values the mean of their ranks, and leaves NaN.
func toRanks(row, sorted []float64) {
	if slices.ContainsFunc(row, math.IsNaN) {
		return
	}
	copy(sorted, row)
	slices.Sort(sorted)
	for k, v := range row {
		below, _ := slices.BinarySearch(sorted, v)
		equal := 1
		if ties := sorted[below:]; len(ties) > 1 && ties[1] == v {
			equal = sort.Search(len(ties), func(i int) bool { return ties[i] > v })
		}
		row[k] = float64(below) + float64(equal)/2
	}
}

func toDistribution(row, _ []float64) {
	negative := slices.ContainsFunc(row, func(v float64) bool { return v < 0 })
	bringNearOne(row)
	if sum := weightedSum(row, nil); sum == 0 || (negative && !math.IsNaN(sum)) {
		fill(row, pairs.NoDistribution)
	} else {
		divide(row, sum)
	}
}

func toTruths(row, _ []float64) {
	for k, v := range row {
		var truth uint64
		if v != 0 {
			truth = math.Float64bits(1)
		}
		row[k] = math.Float64frombits(truth)
	}
}
