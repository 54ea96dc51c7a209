package convolution

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

const directModule = cuda.Module("convolution_direct")

// sum queues a step of direct sums. A filter of one run has no work buffer, and goes straight to the result.
func (j *gpuJob) sum(l *pipeline.Lane, s step) error {
	kind := "real"
	if j.out.DType.IsComplex() {
		kind = "complex"
	}
	const overhead = 64 // what loading and storing cost, in taps
	run := j.plan.scheme.part
	runs, partials, out := array.CeilDiv(s.taps, run), j.buffer(l, chunkWork), j.outArgs(l, s.cols)
	err := l.LaunchGrid(pipeline.Grid{
		Module: directModule, Kernel: "convolve_sum_" + kind, Threads: sumThreads,
		Blocks: runs * s.rows * array.CeilDiv(s.cols, gpuHop), BlockWork: float64(run + overhead),
		Args: slices.Concat(j.signalArgs(l, s.samples, s.origin+s.taps-1), j.filterArgs(l, s.taps),
			[]pipeline.Arg{pipeline.Int(s.rows), pipeline.Int(run), pipeline.Ptr(partials)}, out),
	})
	if err != nil || partials.Size == 0 {
		return err
	}
	return l.LaunchGrid(pipeline.Grid{
		Module: directModule, Kernel: "convolve_fold_" + kind, Threads: sumThreads,
		Blocks: array.CeilDiv(s.rows*s.cols, sumThreads), BlockWork: float64(runs + 8),
		Args: append([]pipeline.Arg{
			pipeline.Ptr(partials), pipeline.Int(s.rows), pipeline.Int(runs), pipeline.Ptr(j.buffer(l, chunkSum)),
			pipeline.Bool(s.opens), pipeline.Bool(s.closes),
		}, out...),
	})
}
