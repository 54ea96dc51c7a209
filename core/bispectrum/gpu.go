package bispectrum

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// gpuJob is one attempt at a plan.
type gpuJob struct {
	*problem
	plan   gpuPlan
	exec   *pipeline.Executor
	scales [3]float64 // of x, y and z
}

func (p *problem) onGPU(limits pipeline.Limits) pipeline.Plan {
	plan := p.planGPU(limits)
	plan.Run = func(exec *pipeline.Executor) error {
		j := &gpuJob{problem: p, plan: plan, exec: exec}
		if p.Output.summed() {
			return j.sum()
		}
		return j.each("chunk", plan.chunks.count(), j.stackChunk)
	}
	return plan.Plan
}

// start begins a job: it finds the scales of signals in host memory, and prepares each GPU.
func (j *gpuJob) start(chunks int) (err error) {
	j.exec.Begin(j.method(j.plan.channels, "GPU"), chunks, j.seconds())
	for i, signal := range j.distinct() {
		if j.scales[i] = 1; !signal.OnGPU() && err == nil {
			j.scales[i], err = j.scaleOf(j.exec.Call, signal)
		}
	}
	if err != nil || j.alone() {
		return err
	}
	return j.exec.EachOnEveryGPU("making the tables, step", 1, func(l *pipeline.Lane, _ int) error { return j.prepare(l) })
}

// alone reports whether there is one lane, which then makes the tables without a phase for that.
func (j *gpuJob) alone() bool { return j.plan.Lanes*j.plan.gpus == 1 }

// distinct returns the signals that are read.
func (p *problem) distinct() []array.Matrix {
	if p.auto {
		return p.signals[:1]
	}
	return p.signals[:]
}

// each does a whole job whose chunks are independent.
func (j *gpuJob) each(name string, chunks int, compute func(l *pipeline.Lane, chunk int) error) error {
	if err := j.start(chunks); err != nil {
		return err
	}
	return j.exec.Each(name, chunks, func(l *pipeline.Lane, chunk int) error {
		if j.alone() && chunk == 0 {
			if err := j.prepare(l); err != nil {
				return err
			}
		}
		return compute(l, chunk)
	})
}

// recordsFrom describes the records in the lane's buffer, from one on.
func (j *gpuJob) recordsFrom(l *pipeline.Lane, window int) cuda.BispectrumRecords {
	r := j.record
	return cuda.BispectrumRecords{
		Start: j.plan.records.On(l).From(r.bytes() * array.Bytes(window)), X: r.x, Y: r.y, Z: r.z, Width: r.width, Planes: r.planes,
	}
}

func (j *gpuJob) stackChunk(l *pipeline.Lane, chunk int) error {
	rows := j.plan.chunks.all.piece(chunk, j.plan.chunks.rows)
	windows := j.windowsOf(rows)
	if err := j.fill(l, windows, 0); err != nil {
		return err
	}
	for piece := range rows.pieces(j.plan.pieceRows) {
		out, values := l.Output(j.rowsOf(piece), j.plan.out.On(l)), piece.count*j.Bins
		err := l.Launch(cuda.BispectrumStack{
			Type: j.dtype, Records: j.recordsFrom(l, piece.first/j.Bins-windows.first), Bins: j.Bins, Top: piece.first % j.Bins,
			Count: values, Out: out,
		}, array.CeilDiv(values, cuda.BispectrumStacked), 1)
		if err == nil {
			err = l.Download(j.rowsOf(piece), out)
		}
		if err != nil {
			return err
		}
		j.exec.Advance(j.share(piece.count))
	}
	return nil
}
