package metric

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// A transformed copy of a large set in host memory takes several times longer to make than to send. So it is deferred until
// the device is known. A GPU gets the values as they are, and transforms the rows where they land. That gives the same
// bits, since the working type is float32 only if the values are.

const (
	// Below leastDeferred values, the copy is quicker than the launches.
	leastDeferred = 1 << 14
	// A buffer of at least leastWidened elements may grow mostWidening times to hold whole rows. A plan asks for a smaller
	// one only if its job is small or its memory short.
	leastWidened, mostWidening = 1 << 16, 32
	// The time in which a GPU ranks a value grows with the length of its row, and beyond mostDeferredRanks the host is faster.
	mostDeferredRanks = 1 << 16
)

// deferrable reports whether the transform of a set that is not yet prepared can wait.
func (p Problem) deferrable(set Points) bool {
	ranks := p.rows == rankedUnit && set.Cols <= mostDeferredRanks && !p.IsKept()
	return (ranks || p.rows == unit || p.rows == centredUnit || p.rows == distribution || p.rows == timesRoots) &&
		!set.OnGPU() && set.Rows*set.Cols >= leastDeferred
}

// uploads returns how a GPU can estimate, whiten or place on the sphere what the host otherwise would, or nil. Those cannot
// simply be deferred, since the job depends on what they give.
func (p Problem) uploads(build func(Problem) pipeline.Job) *pipeline.Uploads {
	if p.rows != whitened && p.rows != onSphere || p.IsKept() {
		return nil
	}
	from := slices.Compact([]array.Matrix{p.X.Matrix, p.Y.Matrix})
	return &pipeline.Uploads{From: from, Job: func(copies []array.Matrix) pipeline.Job {
		moved, copyOf := p, func(m array.Matrix) array.Matrix { return copies[slices.Index(from, m)] }
		moved.X.Matrix, moved.Y.Matrix, moved.reference = copyOf(p.X.Matrix), copyOf(p.Y.Matrix), copyOf(p.reference)
		moved.sample, moved.sets, moved.surveys = nil, nil, map[surveyed]cuda.Survey{}
		for _, m := range p.sample {
			moved.sample = append(moved.sample, copyOf(m))
		}
		for _, v := range p.sets {
			m := copyOf(v.Matrix())
			v.Base, v.Space, v.Strides = m.Base, m.Space, []array.Bytes{m.RowStride, m.ColStride}
			moved.sets = append(moved.sets, v)
		}
		return build(moved)
	}}
}

// untransformed returns a deferred set as it crosses the bus.
func (s Points) untransformed() Points { return Points{Matrix: s.Matrix, change: s.change} }

// transformOnHost returns a set with nothing deferred. The copy is made once.
func (p Problem) transformOnHost(call *pipeline.Call, set Points) (Points, error) {
	if !set.deferred {
		return set, nil
	}
	return pipeline.Keep(call, p.storeOf(set), set.Matrix, func(memory *pipeline.Arena) (Points, error) {
		return p.transformedOnHost(memory, set.untransformed(), set.transform)
	})
}

// deferring returns what build makes of a prepared problem, but the CPU's job is built once no set is deferred any more.
func (p Problem) deferring(build func(Problem) pipeline.Job) pipeline.Job {
	job := build(p)
	if !p.X.deferred && !p.Y.deferred {
		return job
	}
	job.CPU = func(call *pipeline.Call) (err error) {
		ready := p
		for _, set := range []*Points{&ready.X, &ready.Y} {
			if *set, err = p.transformOnHost(call, *set); err != nil {
				return err
			}
		}
		return build(ready).CPU(call)
	}
	return job
}

// transforms reports whether the GPU makes a set's transform, if it has one. For a deferred set that takes whole rows.
func (p *TilePlan) transforms(set Points, held bool) bool {
	return set.OnGPU() || set.deferred && (held || p.Slab >= p.Dims) && (set.transform.kind != rankedUnit || p.ranksRows)
}

// readsWholeRows reports whether slabs of that many rows should outgrow their elements, for the sake of a deferred set.
func (p *TilePlan) readsWholeRows(rows, elements int) bool {
	return (p.X.deferred && !p.HoldsX || p.Y.deferred && !p.HoldsY) &&
		elements >= leastWidened && rows*p.Dims <= mostWidening*elements
}

// readDeferred is read for a deferred set. If the GPU does not transform it, Hold has had the host do so.
func (r *reader) readDeferred(to array.Matrix, top, left int) error {
	if r.onHost.Rows > 0 {
		return (&reader{set: r.onHost, lane: r.lane}).read(to, top, left)
	}
	if err := (&reader{set: r.set.untransformed(), lane: r.lane}).read(to, top, 0); err != nil {
		return err
	}
	return r.prepareLanded(to, to)
}
