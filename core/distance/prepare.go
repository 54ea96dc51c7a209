package distance

import (
	"math"
	"slices"
	"sort"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

// preparation is what the host makes of each row before any pair is formed. It works in float64, so every device
// starts from the same bits.
type preparation int

const (
	asGiven      preparation = iota
	standardised             // as given, with the inverse variances for weights
	whitened                 // in coordinates where the covariance is the identity
	unit                     // of length 1
	centredUnit              // less its mean, then of length 1
	rankedUnit               // its ranks, centred and of length 1
	distribution             // of sum 1
	truths                   // zeros and ones
)

// transform changes a row in place. spare is as long, and holds anything.
type transform func(row, spare []float64)

// preparingSeconds is roughly what a set takes on one core.
func (p problem) preparingSeconds(set array.Matrix) float64 {
	values := float64(set.Rows) * float64(set.Cols)
	switch p.rows {
	case asGiven:
		return 0
	case whitened:
		return values * float64(set.Cols+8) * 1e-9
	case rankedUnit:
		return values * 100e-9
	default:
		return values * 5e-9
	}
}

// loans is the scratch memory of prepared points.
type loans struct {
	call  *pipeline.Call
	taken []pipeline.Scratch
}

func (l *loans) matrix(dtype array.DType, rows, cols int) (array.Matrix, error) {
	scratch, err := l.call.Scratch(dtype.Bytes(rows * cols))
	if err != nil {
		return array.Matrix{}, err
	}
	l.taken = append(l.taken, scratch)
	return array.Dense(scratch.Base, dtype, rows, cols), nil
}

func (l *loans) floats(count int) ([]float64, error) {
	m, err := l.matrix(array.Float64, 1, count)
	if err != nil {
		return nil, err
	}
	return rowOf[float64](m, 0), nil
}

func (l *loans) release() {
	for _, scratch := range l.taken {
		scratch.Release()
	}
}

// prepared runs use on the problem as the kernels take it.
func (p problem) prepared(call *pipeline.Call, use func(problem) error) error {
	if p.x.Rows == 0 || p.y.Rows == 0 {
		return use(p)
	}
	memory := &loans{call: call}
	defer memory.release()
	weights, err := p.columnWeights(memory)
	if err != nil {
		return err
	}
	change, err := p.transformWith(memory, weights)
	if err != nil {
		return err
	}
	p.constant = p.constantOf(float64(p.x.Cols))
	if p.weighted() {
		if err := p.setWeights(memory, weights); err != nil {
			return err
		}
	}
	if change != nil {
		if p.x, err = p.transformed(memory, p.x, change); err != nil {
			return err
		}
		if p.square {
			p.y = p.x
		} else if p.y, err = p.transformed(memory, p.y, change); err != nil {
			return err
		}
	}
	return use(p)
}

// columnWeights returns nil if there are none.
func (p problem) columnWeights(memory *loans) ([]float64, error) {
	o := p.options
	if o.W == nil && p.rows != standardised {
		return nil, nil
	}
	weights, err := memory.floats(p.x.Cols)
	if err != nil {
		return nil, err
	}
	if given := o.arrays(); len(given) > 0 {
		load(weights, given[0].Matrix(), 0, 0)
	} else if err := p.estimateVariances(memory.call, weights); err != nil {
		return nil, err
	}
	for k, v := range weights {
		switch {
		case o.Scale != nil:
			v = 1 / (v * v)
		case o.W == nil:
			v = 1 / v
		}
		weights[k] = math.Abs(v) // it may be -0
	}
	return weights, nil
}

func (p *problem) setWeights(memory *loans, weights []float64) (err error) {
	if p.weights, err = memory.matrix(p.working, 2, len(weights)); err != nil {
		return err
	}
	p.constant = p.constantOf(weightedSum(weights, nil))
	store(p.weights, 0, weights)
	for k := range weights {
		weights[k] = min(math.Ceil(valueAt(p.weights, 0, k)), 1)
	}
	store(p.weights, 1, weights)
	return nil
}

// transformWith returns nil if the rows serve as they are. It may change the weights.
func (p problem) transformWith(memory *loans, weights []float64) (transform, error) {
	switch {
	case p.rows == whitened:
		return p.whitening(memory)
	case p.formula == half:
		return unitVectors(memory, p.rows, weights)
	case p.rows == distribution:
		return toDistribution, nil
	case p.rows == truths:
		return toTruths, nil
	case p.passes[0].term == pairs.WeightedSquares:
		return balance(memory, weights)
	default:
		return nil, nil
	}
}

func (p problem) transformed(memory *loans, set array.Matrix, change transform) (array.Matrix, error) {
	const chunkSeconds = 100e-6
	to, err := memory.matrix(p.working, set.Rows, set.Cols)
	if err != nil {
		return to, err
	}
	seconds := max(p.preparingSeconds(set), float64(set.Rows*set.Cols)/scanRate)
	each := int(1 + float64(set.Rows)*min(chunkSeconds/seconds, 1))
	work := pipeline.Work{Chunks: array.CeilDiv(set.Rows, each), Seconds: seconds, Scratch: array.Float64.Bytes(2 * set.Cols)}
	return to, memory.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		values := unsafe.Slice((*float64)(w.Scratch), 2*set.Cols)
		row, spare := values[:set.Cols], values[set.Cols:]
		for i := chunk * each; i < min((chunk+1)*each, set.Rows); i++ {
			load(row, set, i, 0)
			change(row, spare)
			store(to, i, row)
		}
		return nil
	})
}

// weightRange is how far from 1 the weight of a square may be, by the time that the kernels see it.
const weightRange = 0x1p20

// balance moves powers of two from any extreme weights into their columns, which is exact.
func balance(memory *loans, weights []float64) (transform, error) {
	extreme := func(w float64) bool {
		return (w > 0 && w < 1/weightRange) || (w > weightRange && w <= math.MaxFloat64)
	}
	if !slices.ContainsFunc(weights, extreme) {
		return nil, nil
	}
	factors, err := memory.floats(len(weights))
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
func unitVectors(memory *loans, kind preparation, weights []float64) (transform, error) {
	roots, err := memory.floats(len(weights))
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

// weightsOf returns the row of weights that a pass takes.
func (p problem) weightsOf(each pass) array.Matrix {
	if each.support {
		return p.weights.Block(1, 0, 1, p.weights.Cols)
	}
	return p.weights.Block(0, 0, 1, p.weights.Cols)
}
