package convolution

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
)

// seenWords is the peak and the flags of the signal, then those of the filter.
const seenWords = 4

func (p problem) onGPU(limits pipeline.Limits) pipeline.Plan {
	plan := planGPU(p.shape(), limits)
	buffers := plan.buffers()
	buffers.Run = func(exec *pipeline.Executor) error {
		return engine{exec.Call, plan.scheme, plan.tiles.count(), func(p problem, found *findings) error {
			return (&gpuJob{problem: p, plan: plan, exec: exec}).run(found)
		}}.solve(p)
	}
	return buffers
}

type gpuJob struct {
	problem
	plan gpuPlan
	exec *pipeline.Executor
}

func (j *gpuJob) run(found *findings) error {
	if j.broadcastsFilter() {
		if err := j.exec.Broadcast("the filter", pipeline.SharedAt(sharedFilter), j.filter.Batch); err != nil {
			return err
		}
	}
	compute := j.computeApart
	if j.plan.together {
		compute = j.computeTogether
	}
	if err := compute(); err != nil {
		return err
	}
	return j.exec.EachOnEveryGPU("fetching the inputs' range, piece", 1, func(l *pipeline.Lane, _ int) error {
		words := new([seenWords]uint32)
		err := l.Download(array.Dense(unsafe.Pointer(words), array.Uint32, 1, seenWords), l.Shared[sharedSeen])
		if err == nil {
			found.signal.note(words[0], words[1])
			found.filter.note(words[2], words[3])
		}
		return err
	})
}

func (j *gpuJob) broadcastsFilter() bool { return j.plan.resident() && j.filter.Bytes() > leastChunk }

// prepare fills the rest of a GPU's shared buffers.
func (j *gpuJob) prepare(l *pipeline.Lane) error {
	err := l.Fill(l.Shared[sharedSeen], 0)
	if err == nil && j.plan.resident() && !j.broadcastsFilter() {
		err = l.Upload(l.Shared[sharedFilter], j.filter.Batch)
	}
	if err != nil || j.plan.scheme.length == 0 {
		return err
	}
	if err := l.Upload(l.Shared[sharedRoots], rootTable()); err != nil || !j.plan.resident() {
		return err
	}
	return j.transformFilter(l, j.filter.Cols)
}

func (j *gpuJob) computeApart() error {
	if err := (&allLanes{Executor: j.exec}).launch(j.prepare); err != nil {
		return err
	}
	return j.exec.Each("chunk", j.plan.tiles.count(), func(l *pipeline.Lane, chunk int) error {
		return j.computeTile(oneLane{l}, j.plan.tiles.at(chunk))
	})
}

func (j *gpuJob) computeTogether() error {
	all := &allLanes{Executor: j.exec, lanes: j.plan.lanes, pending: j.prepare}
	for chunk := range j.plan.tiles.count() {
		if err := j.computeTile(all, j.plan.tiles.at(chunk)); err != nil {
			return err
		}
	}
	return nil
}

// step is a tile's work for one slab of the filter.
type step struct {
	tile
	taps int
	// samples is how many of each row are on the GPU, and origin is where among them the span starts.
	samples, origin int
	opens, closes   bool // it is the tile's first; its last
}

func (j *gpuJob) computeTile(by workers, t tile) error {
	s, share := j.plan.shape, j.share*j.plan.tiles.fraction(t)
	first, end := j.plan.scheme.reach(s, t)
	if first == end {
		j.exec.Advance(share)
		return nil
	}
	if j.plan.resident() {
		first = 0
	}
	for tap := first; tap < end; tap += j.plan.slab {
		taps := min(j.plan.slab, s.taps-tap, (t.section+1)*j.plan.scheme.section-tap)
		span, lead := j.plan.span(t.cols, taps)
		oldest := s.start + t.left - tap - lead
		from, to := max(oldest, 0), min(oldest+span, s.samples)
		current := step{t, taps, to - from, oldest - from, tap == first, tap+j.plan.slab >= end}

		err := by.upload(chunkSignal, j.signal.Block(t.top, from, t.rows, to-from))
		if err == nil && !j.plan.resident() {
			err = by.upload(chunkFilter, j.filter.Block(0, tap, 1, taps))
		}
		if err == nil {
			err = by.launch(func(l *pipeline.Lane) error { return j.compute(l, current) })
		}
		if err != nil {
			return err
		}
		j.exec.Advance(share / float64(array.CeilDiv(end-first, j.plan.slab)))
	}
	return by.download(j.out.Block(t.section*s.rows+t.top, t.left, t.rows, t.cols), chunkOut)
}

func (j *gpuJob) compute(l *pipeline.Lane, s step) error {
	if j.plan.scheme.length == 0 {
		return j.sum(l, s)
	}
	if !j.plan.resident() {
		if err := j.transformFilter(l, s.taps); err != nil {
			return err
		}
	}
	return j.transformSignal(l, s)
}

// buffer returns one of the chunk's buffers.
func (j *gpuJob) buffer(l *pipeline.Lane, index int) device.Buffer {
	if j.plan.together {
		return l.Shared[sharedCount+index]
	}
	return l.Own[index]
}

// signalArgs and filterArgs are SOURCE_PARAMETERS, and outArgs is SINK_PARAMETERS, in convolution_io.cuh.
func (j *gpuJob) signalArgs(l *pipeline.Lane, samples, origin int) []pipeline.Arg {
	return j.signal.args(j.buffer(l, chunkSignal), samples, origin, l.Shared[sharedSeen])
}

func (j *gpuJob) filterArgs(l *pipeline.Lane, taps int) []pipeline.Arg {
	data := j.buffer(l, chunkFilter)
	if j.plan.resident() {
		data = l.Shared[sharedFilter]
	}
	return j.filter.args(data, taps, 0, l.Shared[sharedSeen].From(array.Uint32.Bytes(seenWords/2)))
}

func (j *gpuJob) outArgs(l *pipeline.Lane, cols int) []pipeline.Arg {
	return []pipeline.Arg{pipeline.Ptr(j.buffer(l, chunkOut)), pipeline.Int(cols), pipeline.Int(int(j.out.DType))}
}

func (o *operand) args(data device.Buffer, cols, origin int, seen device.Buffer) []pipeline.Arg {
	format := pipeline.Int(int(o.DType)|o.limb.lowest<<16|(64-o.limb.dropped)<<24) | pipeline.Bool(o.conjugate)<<8
	return []pipeline.Arg{
		pipeline.Ptr(data), pipeline.Int(cols), pipeline.Int(origin), format,
		math.Float64bits(math.Ldexp(1, o.exponent)), pipeline.Ptr(seen),
	}
}
