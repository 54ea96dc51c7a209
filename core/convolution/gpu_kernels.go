package convolution

import (
	"math"
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/fft"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// inPlace reports whether kernels can take some elements where they lie, at little loss of speed.
func inPlace(b array.Batch) bool {
	if !b.OnGPU() {
		return false
	}
	m, even := b.Matrix()
	size := m.DType.Size()
	return even && abs(m.ColStride) <= 2*size && (array.Bytes(uintptr(m.Base))|m.RowStride|m.ColStride)%size == 0
}

// linesOf describes some elements for a kernel: their copy in a buffer or, if that is empty, themselves.
func linesOf(l *pipeline.Lane, b array.Batch, copied pipeline.Buffer) cuda.Lines {
	m, _ := b.Matrix()
	if copied.Size > 0 {
		m = l.Dense(copied.On(l), b.DType, b.Rows, b.Cols)
	}
	size := m.DType.Size()
	return cuda.Lines{
		Data: pipeline.Address(m), Pitch: int(m.RowStride / size), Step: int(m.ColStride / size), Cols: m.Cols, DType: m.DType,
	}
}

func (o *operand) source(lines cuda.Lines, origin int, recode cuda.Recode, seen device.Buffer) cuda.Source {
	return cuda.Source{
		Lines: lines, Origin: origin, Scale: math.Ldexp(1, o.exponent), Seen: seen,
		Reading: cuda.Reading{Recode: recode, Lowest: o.limb.lowest, Width: 64 - o.limb.dropped, Conjugate: o.conjugate},
	}
}

func (j *gpuJob) signalSource(l *pipeline.Lane, s step) cuda.Source {
	return j.signal.source(linesOf(l, s.signal, j.buffers.signal), s.origin, s.signalAs, j.buffers.summary.On(l))
}

func (j *gpuJob) filterSource(l *pipeline.Lane, s step) cuda.Source {
	seen := j.buffers.summary.On(l).From(array.SizeOf[cuda.Seen]())
	return j.filter.source(linesOf(l, s.filter, j.buffers.filter), 0, s.filterAs, seen)
}

// sink returns where a step's outputs go: to its term's total, if it has one, or else to the result.
func (j *gpuJob) sink(l *pipeline.Lane, s step) cuda.Sink {
	if s.total.Size > 0 {
		sums := array.Shape(j.plan.wide(), s.out.Rows, s.out.Cols).Batch()
		return cuda.Sink{Lines: linesOf(l, sums, s.total), Adds: true, Shift: 0}
	}
	return cuda.Sink{Lines: linesOf(l, s.out, j.buffers.out), Adds: j.out.adds, Shift: j.out.shift}
}

func (j *gpuJob) compute(l *pipeline.Lane, s step) error {
	if j.plan.scheme.length == 0 {
		return j.sum(l, s)
	}
	if !j.plan.keepsFilter() {
		if err := j.transformFilter(l, s); err != nil {
			return err
		}
	}
	return j.transformSignal(l, s)
}

// sum queues a step of direct sums. A filter of one run has no work buffer, and goes straight to the sink.
func (j *gpuJob) sum(l *pipeline.Lane, s step) error {
	const overhead = 64 // what loading and storing cost, in taps
	run, partials := j.plan.scheme.part, j.buffers.work.On(l)
	runs := array.CeilDiv(s.filter.Cols, run)
	s.origin += s.filter.Cols - 1
	err := l.Launch(cuda.ConvolveSum{
		Type: j.plan.wide(), Signal: j.signalSource(l, s), Filter: j.filterSource(l, s), Rows: s.out.Rows, RunTaps: run,
		Partials: partials, Out: j.sink(l, s),
	}, runs*s.out.Rows*array.CeilDiv(s.out.Cols, gpuHop), float64(run+overhead))
	if err != nil || partials.Size == 0 {
		return err
	}
	return j.fold(l, s, partials, runs)
}

func (j *gpuJob) fold(l *pipeline.Lane, s step, partials device.Buffer, runs int) error {
	return l.Launch(cuda.ConvolveFold{
		Type: j.plan.wide(), Partials: partials, Rows: s.out.Rows, Runs: runs, Carry: j.buffers.sum.On(l),
		Opens: s.opens, Closes: s.closes, Out: j.sink(l, s),
	}, array.CeilDiv(s.out.Rows*s.out.Cols, cuda.ConvolutionDirectThreads), float64(runs+8))
}

// pass is a launch of convolve_pass, which says what the fields mean.
type pass struct {
	fft.Pass
	forward, inverse      bool
	from, filter, sum, to device.Buffer
}

// forwardPasses returns the passes that take windows of an input to their spectra.
func (c scheme) forwardPasses(spectra device.Buffer) (passes []pass) {
	var from device.Buffer
	for _, p := range fft.Passes(c.levels()) {
		passes, from = append(passes, pass{Pass: p, forward: true, from: from, to: spectra}), spectra
	}
	return passes
}

func (j *gpuJob) transformFilter(l *pipeline.Lane, s step) error {
	var unused cuda.Sink
	return j.launchPasses(l, j.plan.scheme.forwardPasses(j.buffers.spectrum.On(l)), j.filterSource(l, s), unused, 1, 1)
}

// transformSignal queues a step of overlap-save. The last forward pass also multiplies and, if the step closes the
// sum, is the first inverse pass.
func (j *gpuJob) transformSignal(l *pipeline.Lane, s step) error {
	work, sum := j.buffers.work.On(l), j.buffers.sum.On(l)
	passes := j.plan.scheme.forwardPasses(work)
	last := len(passes) - 1
	passes[last].filter, passes[last].inverse = j.buffers.spectrum.On(l), s.closes
	if !s.opens {
		passes[last].sum = sum
	}
	if s.closes {
		for _, p := range slices.Backward(passes[:last]) {
			passes = append(passes, pass{Pass: p.Pass, inverse: true, from: work, to: work})
		}
		passes[len(passes)-1].to = device.Buffer{}
	} else {
		passes[last].to = sum
	}
	perRow := array.CeilDiv(s.out.Cols, j.plan.scheme.hop)
	return j.launchPasses(l, passes, j.signalSource(l, s), j.sink(l, s), s.out.Rows, perRow)
}

// launchPasses queues passes over that many windows in each row.
func (j *gpuJob) launchPasses(l *pipeline.Lane, passes []pass, in cuda.Source, out cuda.Sink, rows, perRow int) error {
	const overhead = 8 // what loading and storing cost, in levels
	c := j.plan.scheme
	windows := cuda.OverlapSave{LengthLevels: c.levels(), PerRow: perRow, Hop: c.hop, Lead: c.lead, IsReal: c.window > c.length}
	first, second := j.factors(c)
	for _, p := range passes {
		work := overhead + p.Levels
		if p.forward && p.inverse {
			work += p.Levels
		}
		err := l.Launch(cuda.ConvolvePass{
			Roots: j.buffers.roots.On(l), Windows: windows, Done: p.Done, Levels: p.Levels, Signal: in, From: p.from,
			Forward: p.forward, Filter: p.filter, Sum: p.sum, Inverse: p.inverse, To: p.to, Out: out,
			Factor: first, SecondFactor: second,
		}, rows*perRow*c.length/cuda.FFTTile, float64(work))
		if err != nil {
			return err
		}
	}
	return nil
}
