// Package convolution convolves or correlates signals with a filter. Its contract is that of cuferry_convolve in
// cuferry.h.
//
// The CPU and the GPU each have one engine, which convolves finite values in float64. All else is built on those:
// exact integers from limbs (integers.go), extreme magnitudes by scaling (solve.go), NaN and Inf by counting
// (nonfinite.go). For arrays in GPU memory, the passes around the engine are in gpu_values.go.
package convolution

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
)

type method int

const (
	auto method = iota
	direct
	byFFT
)

// problem is a job whose arguments are known to be right: out[r, k] = Σ filter[j] signal[r, start+k-j].
type problem struct {
	signal, filter operand
	out            target
	start          int
	method         method
	// share is the part of the call's progress that this problem stands for.
	share float64
}

// Convolve is the job of filling each line of out with a range of the convolution of that line of a with b.
func Convolve(a, b, out array.View, options Options) (pipeline.Job, error) {
	if err := checkTypes(a, b, out); err != nil {
		return pipeline.Job{}, err
	}
	wanted, err := options.check(a, b)
	if err == nil {
		err = wanted.checkOutput(a, out)
	}
	if err != nil {
		return pipeline.Job{}, err
	}
	job := pipeline.Job{Inputs: []array.View{a, b}, Outputs: []array.View{out}}
	if out.Len() == 0 {
		job.CPU = func(*pipeline.Call) error { return nil }
		job.GPU = func(pipeline.Limits) pipeline.Plan {
			return pipeline.Plan{Lanes: 1, Run: func(*pipeline.Executor) error { return nil }}
		}
		return job, nil
	}
	p := problem{filter: operand{Batch: b.Batch()}, start: wanted.start, method: wanted.method, share: 1}
	p.signal.Batch, p.out.Batch = lines(a.Along(wanted.axis), out.Along(wanted.axis))
	if options.Correlate {
		p.filter = p.filter.reversedConjugate()
	}
	return p.simplified().fill(job), nil
}

// fill gives a job its cost and its work.
func (p problem) fill(job pipeline.Job) pipeline.Job {
	s, unplaced := p.shape(), nonFinite{}
	onCPU := s.cpuScheme()
	solve := func(e engine) (err error) {
		unplaced, err = e.solve(p)
		return err
	}
	job.Cost = s.cost(onCPU)
	job.CPU = func(call *pipeline.Call) error { return solve(cpuEngine(call, s, onCPU)) }
	job.GPU = func(limits pipeline.Limits) pipeline.Plan { return onGPU(s, limits, solve) }
	job.Finish = func(call *pipeline.Call) error { return placeNonFinite(call, p, unplaced) }
	return job
}

// lines returns the lines of two arrays along their last axis, in an order that keeps neighbours in memory together.
func lines(a, out array.View) (signals, results array.Batch) {
	if last := len(a.Shape) - 1; last > 1 {
		gap := func(axis int) array.Bytes { return min(abs(a.Strides[axis]), abs(out.Strides[axis])) }
		for left := last; left > 0; left-- {
			widest := 0
			for axis := range left {
				if gap(axis) > gap(widest) {
					widest = axis
				}
			}
			a, out = a.Along(widest), out.Along(widest)
		}
		a, out = a.Along(0), out.Along(0)
	}
	return a.Batch(), out.Batch()
}

// simplified drops the samples and taps that reach no wanted output, and makes the shorter input the filter where
// it may. Afterwards start is below both lengths, and neither is above start plus the number of outputs.
func (p problem) simplified() problem {
	n, m, end := p.signal.Cols, p.filter.Cols, p.start+p.out.Cols
	early, first := max(0, p.start-(m-1)), max(0, p.start-(n-1))
	p.signal, p.filter = p.signal.columns(early, min(n, end)), p.filter.columns(first, min(m, end))
	p.start -= early + first
	if p.signal.Rows == 1 && p.signal.Cols < p.filter.Cols {
		p.signal, p.filter = p.filter, p.signal
	}
	return p
}

func (p problem) shape() shape {
	return shape{
		rows: p.out.Rows, samples: p.signal.Cols, taps: p.filter.Cols, start: p.start, outputs: p.out.Cols,
		signal: p.signal.DType, filter: p.filter.DType, out: p.out.DType, method: p.method,
		interleaved: interleaved(p.signal.Batch) || interleaved(p.out.Batch),
		place: place{
			resident:      p.signal.OnGPU() || p.filter.OnGPU() || p.out.OnGPU(),
			signalInPlace: inPlace(p.signal.Batch), filterInPlace: inPlace(p.filter.Batch), outInPlace: inPlace(p.out.Batch),
		},
	}
}

func interleaved(b array.Batch) bool { return b.Rows > 1 && abs(b.Inner.Stride) < abs(b.ColStride) }

func abs(b array.Bytes) array.Bytes { return max(b, -b) }
