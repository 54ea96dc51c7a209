// Package convolution convolves or correlates signals with a filter. Its contract is that of cuferry_convolve in
// cuferry.h.
//
// The CPU and the GPU each have one engine, which convolves finite values in float64. All else is built on those:
// exact integers from limbs (integers.go), extreme magnitudes by scaling (solve.go), NaN and Inf by counting
// (nonfinite.go).
package convolution

import (
	"strings"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// Options is cuferry_convolve_options.
type Options struct {
	Method    string
	Start     int
	Correlate bool
}

type method int

const (
	auto method = iota
	direct
	byFFT
)

var methods = map[string]method{"": auto, "auto": auto, "direct": direct, "fft": byFFT}

// problem is a job whose arguments are known to be right: out[r, k] = Σ filter[j] signal[r, start+k-j].
type problem struct {
	signal, filter operand
	out            array.Matrix
	start          int
	method         method
	// share is the part of the call's progress that this problem stands for.
	share float64
}

// FullLength returns the length of the full result.
func FullLength(signal, filter int) int {
	if signal <= 0 || filter <= 0 {
		return 0
	}
	return signal + filter - 1
}

// Convolve is the job of filling each row of out with a range of the convolution of that row of a with b.
func Convolve(a, b, out array.View, options Options) (pipeline.Job, error) {
	if err := checkTypes(a, b, out); err != nil {
		return pipeline.Job{}, err
	}
	if err := checkShapes(a, b, out, options.Start); err != nil {
		return pipeline.Job{}, err
	}
	chosen, known := methods[strings.ToLower(options.Method)]
	if !known {
		return pipeline.Job{}, status.Errorf(status.BadArgument,
			"the method %q is unknown. Choose auto, direct or fft.", options.Method)
	}
	job := pipeline.Job{Inputs: []array.View{a, b}, Outputs: []array.View{out}}
	if out.Len() == 0 {
		job.CPU = func(*pipeline.Call) error { return nil }
		job.GPU = func(pipeline.Limits) pipeline.Plan {
			return pipeline.Plan{Lanes: 1, Run: func(*pipeline.Executor) error { return nil }}
		}
		return job, nil
	}
	p := problem{
		signal: operand{Matrix: a.Matrix()}, filter: operand{Matrix: b.Matrix()},
		out: out.Matrix(), start: options.Start, method: chosen, share: 1,
	}
	if options.Correlate {
		p.filter = p.filter.reversedConjugate()
	}
	p = p.simplified()
	job.Cost, job.CPU, job.GPU = p.shape().cost(), p.onCPU, p.onGPU
	return job, nil
}

func checkTypes(a, b, out array.View) error {
	for _, in := range []array.View{a, b} {
		switch {
		case out.DType.IsInteger() && out.DType != array.Int64:
			return status.Errorf(status.BadType, "%s is %v; an integer result must be int64.", out.Name, out.DType)
		case out.DType.IsInteger() && !in.DType.IsInteger(), in.DType.IsComplex() && !out.DType.IsComplex():
			return status.Errorf(status.BadType, "%s is %v, which cannot hold the result, since %s is %v.",
				out.Name, out.DType, in.Name, in.DType)
		}
	}
	return nil
}

func checkShapes(a, b, out array.View, start int) error {
	switch {
	case len(a.Shape) != 1 && len(a.Shape) != 2:
		return status.Errorf(status.BadArgument, "%s must have 1 dimension, or 2 with a signal in each row, not %d.",
			a.Name, len(a.Shape))
	case len(b.Shape) != 1:
		return status.Errorf(status.BadArgument, "%s must have 1 dimension, not %d.", b.Name, len(b.Shape))
	case len(out.Shape) != len(a.Shape) || out.Matrix().Rows != a.Matrix().Rows:
		return status.Errorf(status.BadArgument, "%s is %s and %s is %s; they may differ only in their last length.",
			out.Name, out.Dims(), a.Name, a.Dims())
	}
	full, wanted := FullLength(a.Matrix().Cols, b.Len()), out.Matrix().Cols
	if start < 0 || start > full-wanted {
		return status.Errorf(status.BadArgument, "%s asks for %d values from index %d, but the full result has %d.",
			out.Name, wanted, start, full)
	}
	return nil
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
		interleaved: interleaved(p.signal.Matrix) || interleaved(p.out),
	}
}

func interleaved(m array.Matrix) bool {
	return m.Rows > 1 && max(m.RowStride, -m.RowStride) < max(m.ColStride, -m.ColStride)
}
