package convolution

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// onGPU returns the plan that runs solve with the GPU's engine.
func onGPU(s shape, limits pipeline.Limits, solve func(engine) error) pipeline.Plan {
	plan := planGPU(s, limits)
	whole, buffers := plan.buffers()
	whole.Run = func(exec *pipeline.Executor) error {
		j := &gpuJob{plan: plan, buffers: buffers, exec: exec}
		return solve(engine{exec.Call, s, plan.scheme, plan.tiles.count(), j.run, j.measure})
	}
	return whole
}

type gpuJob struct {
	problem
	plan    gpuPlan
	buffers gpuBuffers
	exec    *pipeline.Executor
}

func (j *gpuJob) run(p problem, found *findings) error {
	j.problem = p
	if j.broadcastsFilter() {
		if err := j.exec.Broadcast("the filter", j.buffers.filter, j.filter.Batch); err != nil {
			return err
		}
	}
	count, note := j.plan.tiles.count(), func(l *pipeline.Lane, _ int) error { return j.note(l, found) }
	if j.plan.lanes*j.plan.gpus == 1 { // a lone lane needs no phases, and so none of their waits
		return j.exec.Each("chunk", count, func(l *pipeline.Lane, chunk int) (err error) {
			if chunk == 0 {
				err = j.prepare(l)
			}
			if err == nil {
				err = j.computeTile(&workers{lane: l}, j.plan.tiles.at(chunk))
			}
			if err == nil && chunk == count-1 {
				err = note(l, 0)
			}
			return err
		})
	}
	if err := j.computeTiles(); err != nil {
		return err
	}
	return j.exec.EachOnEveryGPU("fetching the inputs' range, piece", 1, note)
}

func (j *gpuJob) computeTiles() (err error) {
	tiles := j.plan.tiles
	if j.plan.together {
		all := &workers{exec: j.exec, pending: j.prepare}
		for chunk := 0; chunk < tiles.count() && err == nil; chunk++ {
			err = j.computeTile(all, tiles.at(chunk))
		}
		return err
	}
	if err := (&workers{exec: j.exec}).launch(j.prepare); err != nil {
		return err
	}
	return j.exec.Each("chunk", tiles.count(), func(l *pipeline.Lane, chunk int) error {
		return j.computeTile(&workers{lane: l}, tiles.at(chunk))
	})
}

func (j *gpuJob) broadcastsFilter() bool {
	return j.plan.keepsFilter() && !j.filter.OnGPU() && j.filter.Bytes() > leastChunk
}

// prepare fills the rest of a GPU's shared buffers.
func (j *gpuJob) prepare(l *pipeline.Lane) error {
	err := l.Fill(j.buffers.summary.On(l), 0)
	if err == nil && j.plan.keepsFilter() && !j.broadcastsFilter() {
		err = (&workers{lane: l}).upload(j.buffers.filter, j.filter.Batch)
	}
	if err != nil || j.plan.scheme.length == 0 {
		return err
	}
	if err := j.buffers.roots.Fill(l); err != nil || !j.plan.keepsFilter() {
		return err
	}
	return j.transformFilter(l, step{filter: j.filter.Batch})
}

// note fetches what a GPU's kernels have seen in the signal and the filter.
func (j *gpuJob) note(l *pipeline.Lane, found *findings) error {
	return pipeline.ReceiveAll(l, j.buffers.summary.On(l), 2, func(_ int, seen []cuda.Seen) error {
		found.signal.note(seen[0].Peak, seen[0].Flags)
		found.filter.note(seen[1].Peak, seen[1].Flags)
		return nil
	})
}

// step is the work on some outputs for one slab of the filter.
type step struct {
	term
	signal, filter, out array.Batch
	// origin is the column of signal at which the span starts.
	origin        int
	opens, closes bool // it is the section's first; its last
}

func (j *gpuJob) computeTile(by *workers, t tile) (err error) {
	out := j.out.Block(t.section*j.plan.rows+t.top, t.left, t.rows, t.cols)
	if j.out.adds || j.plan.marks.any() {
		if err := by.upload(j.buffers.out, out); err != nil {
			return err
		}
	}
	written := true
	if j.plan.addsUp(j.plan.scheme) {
		err = j.addUp(by, t, out)
	} else {
		written, err = j.computeSection(by, t, step{out: out}, j.share*j.plan.tiles.fraction(t))
	}
	if err != nil || !written {
		return err
	}
	return by.download(out, j.buffers.out)
}

// computeSection reports whether the tile's section of the filter meets any signal.
func (j *gpuJob) computeSection(by *workers, t tile, s step, share float64) (bool, error) {
	p := &j.plan
	first, end := p.scheme.reach(p.shape, t)
	if first == end {
		j.exec.Advance(share)
		return false, nil
	}
	if p.keepsFilter() {
		first = 0
	}
	for tap := first; tap < end; tap += p.slab {
		taps := min(p.slab, p.taps-tap, (t.section+1)*p.scheme.section-tap)
		span, lead := p.span(t.cols, taps)
		oldest := p.start + t.left - tap - lead
		from, to := max(oldest, 0), min(oldest+span, p.samples)
		s.signal, s.filter = j.signal.Block(t.top, from, t.rows, to-from), j.filter.Block(0, tap, 1, taps)
		s.origin, s.opens, s.closes = oldest-from, tap == first, tap+p.slab >= end

		err := by.upload(j.buffers.signal, s.signal)
		if err == nil && !p.keepsFilter() {
			err = by.upload(j.buffers.filter, s.filter)
		}
		if err == nil {
			err = by.launch(func(l *pipeline.Lane) error { return j.compute(l, s) })
		}
		if err != nil {
			return false, err
		}
		j.exec.Advance(share / float64(array.CeilDiv(end-first, p.slab)))
	}
	return true, nil
}

// workers is who carries out a chunk: one lane in its own buffers, or else all lanes, which share out the copies while
// every GPU computes all of it. There is nothing to copy for an empty buffer, whose array is used in place.
type workers struct {
	lane *pipeline.Lane
	exec *pipeline.Executor
	// pending, if set, is done on every GPU beside the next upload, or else before the next launch.
	pending func(*pipeline.Lane) error
}

func (w *workers) upload(to pipeline.Buffer, from array.Batch) error {
	switch {
	case to.Size == 0:
		return nil
	case w.lane != nil:
		return w.lane.Upload(to.On(w.lane), from)
	}
	pending := w.pending
	w.pending = nil
	return w.exec.BroadcastAfter("an input", to, from, pending)
}

func (w *workers) launch(queue func(*pipeline.Lane) error) error {
	if w.lane != nil {
		return queue(w.lane)
	}
	if pending := w.pending; pending != nil {
		w.pending = nil
		if err := w.launch(pending); err != nil {
			return err
		}
	}
	return w.exec.EachOnEveryGPU("step", 1, func(l *pipeline.Lane, _ int) error { return queue(l) })
}

func (w *workers) download(to array.Batch, from pipeline.Buffer) error {
	switch {
	case from.Size == 0:
		return nil
	case w.lane != nil:
		return w.lane.Download(to, from.On(w.lane))
	}
	return w.exec.Collect("the result", to, from)
}
