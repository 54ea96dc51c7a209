package convolution

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/fft"
	"cuferry/kernels/cuda"
)

const fftModule = cuda.Module("convolution_fft")

// rootTable returns the roots that fft::Tile takes.
var rootTable = sync.OnceValue(func() array.Matrix {
	roots := make([]complex128, tileLength/2)
	for node := range roots {
		roots[node] = fft.Root(node)
	}
	return array.Dense(unsafe.Pointer(&roots[0]), array.Complex128, 1, len(roots))
})

// pass is a launch of convolve_pass, which says what the fields mean.
type pass struct {
	done, levels          int
	forward, inverse      bool
	from, filter, sum, to device.Buffer
}

// forwardPasses returns the passes that take windows of an input to their spectra.
func (c scheme) forwardPasses(spectra device.Buffer) (passes []pass) {
	done, from := 0, device.Buffer{}
	for _, levels := range c.passes() {
		passes = append(passes, pass{done: done, levels: levels, forward: true, from: from, to: spectra})
		done, from = done+levels, spectra
	}
	return passes
}

func (j *gpuJob) filterSpectrum(l *pipeline.Lane) device.Buffer {
	if j.plan.resident() {
		return l.Shared[sharedSpectrum]
	}
	return j.buffer(l, chunkSpectrum)
}

func (j *gpuJob) transformFilter(l *pipeline.Lane, taps int) error {
	return j.launchPasses(l, j.plan.scheme.forwardPasses(j.filterSpectrum(l)), j.filterArgs(l, taps), 1, 1)
}

// transformSignal queues a step of overlap-save. The last forward pass also multiplies and, if the step closes the
// sum, is the first inverse pass.
func (j *gpuJob) transformSignal(l *pipeline.Lane, s step) error {
	work, sum := j.buffer(l, chunkWork), j.buffer(l, chunkSum)
	passes := j.plan.scheme.forwardPasses(work)
	last := len(passes) - 1
	passes[last].filter, passes[last].inverse = j.filterSpectrum(l), s.closes
	if !s.opens {
		passes[last].sum = sum
	}
	if s.closes {
		for _, p := range slices.Backward(passes[:last]) {
			passes = append(passes, pass{done: p.done, levels: p.levels, inverse: true, from: work, to: work})
		}
		passes[len(passes)-1].to = device.Buffer{}
	} else {
		passes[last].to = sum
	}
	return j.launchPasses(l, passes, j.signalArgs(l, s.samples, s.origin), s.rows, s.cols)
}

// launchPasses queues passes over the windows for rows x cols outputs.
func (j *gpuJob) launchPasses(l *pipeline.Lane, passes []pass, source []pipeline.Arg, rows, cols int) error {
	const overhead = 8 // what loading and storing cost, in levels
	c := j.plan.scheme
	perRow := array.CeilDiv(cols, c.hop)
	first, second := j.factors(c)
	for _, p := range passes {
		err := l.LaunchGrid(pipeline.Grid{
			Module: fftModule, Kernel: "convolve_pass", Threads: tileThreads,
			Blocks:    rows * perRow * c.length / tileLength,
			BlockWork: float64(overhead + p.levels*int(pipeline.Bool(p.forward)+pipeline.Bool(p.inverse))),
			Args: slices.Concat([]pipeline.Arg{
				pipeline.Ptr(l.Shared[sharedRoots]), pipeline.Int(c.levels()),
				pipeline.Int(p.done), pipeline.Int(p.levels),
				pipeline.Int(perRow), pipeline.Int(c.hop), pipeline.Int(c.lead), pipeline.Bool(c.window > c.length),
			}, source, []pipeline.Arg{
				pipeline.Ptr(p.from), pipeline.Bool(p.forward), pipeline.Ptr(p.filter), pipeline.Ptr(p.sum),
				pipeline.Bool(p.inverse), pipeline.Ptr(p.to),
			}, j.outArgs(l, cols), []pipeline.Arg{math.Float64bits(first), math.Float64bits(second)}),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
