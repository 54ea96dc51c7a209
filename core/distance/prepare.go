package distance

import (
	"math"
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

// prepared runs use on the problem as the kernels take it.
func (p problem) prepared(call *pipeline.Call, use func(problem) error) error {
	if p.x.Rows == 0 || p.y.Rows == 0 {
		return use(p)
	}
	memory := &pipeline.Loans{Call: call}
	defer memory.Release()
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
func (p problem) columnWeights(memory *pipeline.Loans) ([]float64, error) {
	o := p.options
	if o.W == nil && p.rows != standardised {
		return nil, nil
	}
	weights, err := pipeline.Borrow[float64](memory, p.x.Cols)
	if err != nil {
		return nil, err
	}
	if given := o.arrays(); len(given) > 0 {
		load(weights, given[0].Matrix(), 0, 0)
	} else if err := p.estimateVariances(memory.Call, weights); err != nil {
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

func (p *problem) setWeights(memory *pipeline.Loans, weights []float64) (err error) {
	if p.weights, err = memory.Matrix(p.working, 2, len(weights)); err != nil {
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
func (p problem) transformWith(memory *pipeline.Loans, weights []float64) (transform, error) {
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

func (p problem) transformed(memory *pipeline.Loans, set array.Matrix, change transform) (array.Matrix, error) {
	const chunkSeconds = 100e-6
	to, err := memory.Matrix(p.working, set.Rows, set.Cols)
	if err != nil {
		return to, err
	}
	seconds := max(p.preparingSeconds(set), float64(set.Rows*set.Cols)/scanRate)
	each := int(1 + float64(set.Rows)*min(chunkSeconds/seconds, 1))
	work := pipeline.Work{Chunks: array.CeilDiv(set.Rows, each), Seconds: seconds, Scratch: array.Float64.Bytes(2 * set.Cols)}
	return to, memory.Call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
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

// weightsOf returns the row of weights that a pass takes.
func (p problem) weightsOf(each pass) array.Matrix {
	if each.support {
		return p.weights.Block(1, 0, 1, p.weights.Cols)
	}
	return p.weights.Block(0, 0, 1, p.weights.Cols)
}
