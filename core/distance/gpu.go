package distance

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

const (
	squaresModule, metricsModule = cuda.Module("distance"), cuda.Module("metrics")
	blockThreads                 = 256 // THREADS in distance_tile.cuh
)

func (t table) onGPU(limits pipeline.Limits) pipeline.Plan {
	tiles := planGPU(t.shape(), limits)
	plan := tiles.buffers()
	plan.Run = func(exec *pipeline.Executor) error {
		return t.solve(exec.Call, func(t table) error { return t.runGPU(exec, tiles) })
	}
	return plan
}

func (t table) runGPU(exec *pipeline.Executor, plan gpuPlan) error {
	tiles, method := plan.tiling, "direct"
	if tiles.mirrored && !t.out.condensed || tiles.step > 0 {
		method += ", mirrored"
	}
	exec.Begin(method, tiles.count(), tiles.terms(t.x.Cols))
	if tiles.count() == 0 {
		return nil
	}
	if err := t.sendResidents(exec, plan); err != nil {
		return err
	}
	return exec.Each("tile", tiles.count(), func(l *pipeline.Lane, chunk int) error {
		part, summer := tiles.at(chunk), gpuSummer{problem: t.problem, plan: plan, lane: l, advance: exec.Advance}
		if part.cols == 0 {
			return nil
		}
		if err := summer.compute(part); err != nil {
			return err
		}
		if err := t.fetch(l, part); err != nil {
			return err
		}
		if m := tiles.toMirror(part); m.cols > 0 {
			array.Stream(t.out.facing(m), t.out.Block(m.top, m.left, m.rows, m.cols))
		}
		return nil
	})
}

// fetch brings a finished tile into the result.
func (t table) fetch(l *pipeline.Lane, part tile) error {
	if !t.out.condensed && !t.narrow {
		return l.Download(t.out.Block(part.top, part.left, part.rows, part.cols), l.Own[ownOut])
	}
	return l.Receive(l.Own[ownOut], t.working, part.rows, part.cols, func(row, col int, piece array.Matrix) error {
		t.out.put(part.top+row, part.left+col, piece, array.Stream)
		return nil
	})
}

func (p problem) sendResidents(exec *pipeline.Executor, plan gpuPlan) error {
	if plan.xResident {
		if err := p.broadcast(exec, sharedX, p.x); err != nil {
			return err
		}
	}
	if plan.yResident && !plan.square {
		return p.broadcast(exec, sharedY, p.y)
	}
	return nil
}

func (p problem) broadcast(exec *pipeline.Executor, shared int, set points) error {
	if set.serveAs(p.working) {
		return exec.BroadcastAnd("points", pipeline.SharedAt(shared), set.Matrix, func(b array.Batch) { m, _ := b.Matrix(); p.screen(m) })
	}
	return exec.BroadcastMade("points", pipeline.SharedAt(shared), p.working, set.Rows, set.Cols, set.read)
}

// gpuSummer computes the distances of tiles on one lane.
type gpuSummer struct {
	problem
	plan    gpuPlan
	lane    *pipeline.Lane
	advance func(work float64)
	// held is the block that each of the lane's buffers was last sent.
	held [ownBuffers]tile
}

// panel is some columns of some rows of an input, in GPU memory.
type panel struct {
	start device.Buffer
	pitch int // elements from one row to the next
}

// slab is the same columns of both inputs and of the weights.
type slab struct {
	x, y, weights panel
	columns       int
	opens, closes bool // they are the first; the last
}

// compute queues a tile's distances into ownOut.
func (s *gpuSummer) compute(t tile) error {
	for i, pass := range s.passes {
		sums := s.lane.Own[ownOut].From(s.working.Bytes(i * t.rows * t.cols))
		// With no columns at all, one empty slab still writes the zeros.
		for first := 0; first < max(s.x.Cols, 1); first += s.plan.slab {
			columns, err := s.place(t, pass, first)
			if err != nil {
				return err
			}
			if err := s.sumSlab(t, pass, columns, sums); err != nil {
				return err
			}
		}
	}
	if s.formula == asSummed && !s.narrow {
		return nil
	}
	return s.lane.LaunchGrid(pipeline.Grid{
		Module: metricsModule, Kernel: "formula_" + s.working.String(),
		Blocks: array.CeilDiv(t.rows*t.cols, blockThreads), Threads: blockThreads, BlockWork: 1,
		Args: []pipeline.Arg{
			pipeline.Ptr(s.lane.Own[ownOut]), pipeline.Int(t.rows * t.cols),
			pipeline.Int(int(s.formula)), math.Float64bits(s.constant), pipeline.Bool(s.narrow),
		},
	})
}

// place finds a slab of each input in its shared buffer or, if it is not resident, sends it to the lane's own.
func (s *gpuSummer) place(t tile, p pass, first int) (placed slab, err error) {
	columns, shared := min(s.plan.slab, s.x.Cols-first), s.lane.Shared
	placed = slab{columns: columns, opens: first == 0, closes: first+columns == s.x.Cols}
	if s.plan.xResident {
		placed.x = s.skip(panel{shared[sharedX], s.x.Cols}, t.top*s.x.Cols+first)
	} else if placed.x, err = s.send(ownX, s.x, tile{t.top, first, t.rows, columns}); err != nil {
		return placed, err
	}
	switch {
	case !s.plan.yResident:
		placed.y, err = s.send(ownY, s.y, tile{t.left, first, t.cols, columns})
	case s.plan.square:
		placed.y = s.skip(panel{shared[sharedX], s.y.Cols}, t.left*s.y.Cols+first)
	default:
		placed.y = s.skip(panel{shared[sharedY], s.y.Cols}, t.left*s.y.Cols+first)
	}
	if err == nil && s.weighted() && !p.unweighted {
		placed.weights, err = s.send(ownWeights, s.weights, tile{0, first, 1, columns})
	}
	return placed, err
}

func (s *gpuSummer) send(own int, set points, block tile) (sent panel, err error) {
	switch to := s.lane.Own[own]; {
	case s.held[own] == block:
	case set.serveAs(s.working):
		err = s.lane.Upload(to, set.Block(block.top, block.left, block.rows, block.cols))
	default:
		err = s.lane.Send(to, s.working, block.rows, block.cols, func(row, col int, piece array.Matrix) {
			set.read(block.top+row, block.left+col, piece)
		})
	}
	s.held[own] = block
	return panel{s.lane.Own[own], block.cols}, err
}

func (s *gpuSummer) skip(p panel, elements int) panel {
	if p.start.Size == 0 {
		return p
	}
	return panel{p.start.From(s.working.Bytes(elements)), p.pitch}
}

func (s *gpuSummer) sumSlab(t tile, p pass, whole slab, sums device.Buffer) error {
	for done := 0; ; {
		length := s.plan.launchColumns(whole.columns - done)
		last := done+length == whole.columns
		part := slab{
			s.skip(whole.x, done), s.skip(whole.y, done), s.skip(whole.weights, done),
			length, whole.opens && done == 0, whole.closes && last,
		}
		if err := s.sum(t, p, part, sums); err != nil {
			return err
		}
		s.advance(terms(t.rows, t.cols, length, part.closes) / float64(len(s.passes)))
		if done += length; last {
			return nil
		}
	}
}

// sum adds some columns to a tile's sums, with one grid.
func (s *gpuSummer) sum(t tile, p pass, part slab, sums device.Buffer) error {
	l := s.lane
	carry, partials := l.Own[ownCarry], l.Own[ownPartials]
	if s.wide() {
		carry = sums
	}
	runs := max(1, array.CeilDiv(part.columns, pairs.Run))
	folds := runs > 1 || s.plan.folded
	if !folds && p.term == pairs.Squares {
		partials = device.Buffer{}
	} else if !folds {
		partials = sums
	}
	destination := []pipeline.Arg{
		pipeline.Ptr(carry), pipeline.Ptr(sums), pipeline.Bool(part.opens), pipeline.Bool(part.closes), pipeline.Bool(s.root),
	}
	module, name, kernel := metricsModule, p.term.String(), s.plan.kernel(p.term)
	switch p.term {
	case pairs.Squares:
		module, name = squaresModule, "distance"
	case pairs.Absolute:
		p.a = -1
	case pairs.Total:
		name, p.a = pairs.Absolute.String(), 1
	}
	err := l.LaunchGrid(pipeline.Grid{
		Module: module, Kernel: name + "_" + kernel.name + "_" + s.working.String(),
		Blocks:  array.CeilDiv(t.rows, kernel.rows) * array.CeilDiv(t.cols, kernel.cols) * runs,
		Threads: blockThreads, BlockWork: terms(1, 1, min(part.columns, pairs.Run), true),
		Args: append([]pipeline.Arg{
			pipeline.Ptr(part.x.start), pipeline.Int(part.x.pitch), pipeline.Ptr(part.y.start), pipeline.Int(part.y.pitch),
			pipeline.Int(t.rows), pipeline.Int(t.cols), pipeline.Int(part.columns),
			pipeline.Ptr(part.weights.start), pipeline.Ptr(l.Own[ownOut]), math.Float64bits(p.a), math.Float64bits(p.b),
			pipeline.Ptr(partials),
		}, destination...),
	})
	if err != nil || !folds {
		return err
	}
	if p.term != pairs.Largest {
		module, name = squaresModule, "distance"
	}
	return l.LaunchGrid(pipeline.Grid{
		Module: module, Kernel: name + "_fold_" + s.working.String(),
		Blocks:  array.CeilDiv(t.rows*t.cols, blockThreads),
		Threads: blockThreads, BlockWork: terms(1, 1, runs, true),
		Args: append([]pipeline.Arg{pipeline.Ptr(partials), pipeline.Int(t.rows * t.cols), pipeline.Int(runs)}, destination...),
	})
}
