package distance

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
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
	numbered                 // each integer replaced by its number among those of its column
)

// rankSeconds is roughly what a value takes to be sorted and then found again.
const rankSeconds = 100e-9

// preparingSeconds is roughly what a set takes on one core.
func (p problem) preparingSeconds(set points) float64 {
	values := float64(set.Rows) * float64(set.Cols)
	switch {
	case p.rows == asGiven && set.DType == p.working:
		return 0
	case p.rows == asGiven:
		return values / scanRate
	case p.rows == whitened:
		return values * float64(set.Cols+8) * 1e-9
	case p.rows == rankedUnit || p.rows == numbered:
		return values * rankSeconds
	default:
		return values * 5e-9
	}
}

// prepared runs use on the problem as the kernels take it.
func (p problem) prepared(call *pipeline.Call, use func(problem) error) error {
	if p.x.Rows == 0 || p.y.Rows == 0 {
		return use(p)
	}
	memory := &pipeline.Arena{Call: call}
	defer memory.Release()
	if err := p.prepare(memory); err != nil {
		return err
	}
	return use(p)
}

func (p *problem) prepare(memory *pipeline.Arena) error {
	weights, err := p.columnWeights(memory)
	if err != nil {
		return err
	}
	p.constant = p.constantOf(float64(p.x.Cols))
	if p.weighted() {
		if p.formula.isRatio() {
			weights.bringNearOne()
		}
		p.weights, p.constant = points{Matrix: array.Row(weights.values)}, p.constantOf(weights.sum(nil))
	}
	var change transform
	switch {
	case p.rows == whitened:
		change, err = p.whitening(memory)
	case p.formula == half:
		change, err = unitVectors(memory, p.rows, weights)
	case p.rows == distribution:
		change = toDistribution
	case p.rows == numbered:
		err = p.numberValues(memory)
	}
	if err != nil {
		return err
	}
	p.scaleBy(scaling{exponents: p.exponents})
	if change == nil && p.rows != truths {
		p.avoidExtremes()
		return memory.Call.Stopped()
	}
	if p.x, err = p.transformed(memory, p.x, change); err != nil {
		return err
	}
	if p.square {
		p.y = p.x
	} else if p.y, err = p.transformed(memory, p.y, change); err != nil {
		return err
	}
	p.exponents = nil // they are in the copies
	p.avoidExtremes()
	return nil
}

func (p *problem) scaleBy(c scaling) { p.x, p.y = c.of(p.x.Matrix), c.of(p.y.Matrix) }

// transformed returns a set with each row changed. Where it can, it leaves integers where they lie, since a copy would
// be up to eight times as large, and changes them as they are read.
func (p problem) transformed(memory *pipeline.Arena, set points, change transform) (points, error) {
	if p.rows == truths {
		if set.change = toTruths; set.DType.IsInteger() {
			return set, nil
		}
		change = func(vector, []float64) affine { return affine{} }
	}
	if set.DType.IsInteger() && p.options.W == nil && p.rows != whitened && p.rows != rankedUnit {
		changes, err := pipeline.Allocate[affine](memory, set.Rows)
		if err != nil {
			return set, err
		}
		err = p.eachRow(memory.Call, set, func(i int, row vector, spare []float64) { changes[i] = change(row, spare) })
		return points{set.Matrix, func(values []float64, row, _ int) { changes[row].apply(values) }}, err
	}
	to, err := memory.Matrix(p.working, set.Rows, set.Cols)
	if err != nil {
		return set, err
	}
	return points{Matrix: to}, p.eachRow(memory.Call, set, func(i int, row vector, spare []float64) {
		change(row, spare)
		for first, part := range row.spans() {
			to.Store(part, i, first)
		}
	})
}

// eachRow visits a float64 copy of every row, on all threads.
func (p problem) eachRow(call *pipeline.Call, set points, visit func(i int, row vector, spare []float64)) error {
	const chunkSeconds = 100e-6
	seconds, scratch := p.preparingSeconds(set), 2*set.Cols+set.Cols/2
	each := int(1 + float64(set.Rows)*min(chunkSeconds/seconds, 1))
	work := pipeline.Work{Chunks: array.CeilDiv(set.Rows, each), Seconds: seconds, Scratch: array.Float64.Bytes(scratch)}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		values := unsafe.Slice((*float64)(w.Scratch), scratch)
		row := vector{values[:set.Cols], w.Stopped}
		for i := chunk * each; i < min((chunk+1)*each, set.Rows); i++ {
			for first, part := range row.spans() {
				set.load(part, i, first)
			}
			visit(i, row, values[set.Cols:])
		}
		return w.Stopped()
	})
}
