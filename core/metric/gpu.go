package metric

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

// GPUSummer computes the distances of tiles on one lane.
type GPUSummer struct {
	Problem
	plan    *TilePlan
	lane    *pipeline.Lane
	advance func(work float64)

	x, y, w   operand
	workspace gpuWorkspace
}

// operand is a set, or the weights, on a lane.
type operand struct {
	reader
	values device.Buffer
	held   bool
	// slab is what the values are, unless they are held.
	slab Tile
}

// NewGPUSummer takes a function that is told of the work queued, in Terms.
func NewGPUSummer(p Problem, plan *TilePlan, l *pipeline.Lane, advance func(work float64)) *GPUSummer {
	on := func(set Points, in operandPlan, held bool) operand {
		return operand{reader: reader{readerPlan: in.reader, tables: plan.tables, set: set, lane: l}, values: in.values.On(l), held: held}
	}
	x, y := on(p.X, plan.x, plan.HoldsX), on(p.Y, plan.y, plan.HoldsPreparedY())
	if plan.holdsNarrowY() {
		y.set = plan.narrowY(l)
	}
	if p.Bitwise() && p.Square && y.held { // which spares packing the rows a second time
		x = y
	}
	return &GPUSummer{p, plan, l, advance, x, y, on(p.weights, operandPlan{values: plan.weights}, false), plan.workspaces[0]}
}

// UseWorkspace chooses among the plan's Workspaces.
func (s *GPUSummer) UseWorkspace(turn int) { s.workspace = s.plan.workspaces[turn] }

// panel is some dimensions of some prepared rows, in GPU memory.
type panel struct {
	start device.Buffer
	pitch int // elements from one row to the next
}

// slab is the same dimensions of both sets and of the weights.
type slab struct {
	x, y, weights panel
	dims          int
	opens, closes bool // they are the first; the last
}

// Compute queues a tile's distances, dense and of the working type, into the start of a buffer of SumsBytes.
func (s *GPUSummer) Compute(t Tile, sums device.Buffer) error {
	return s.ComputeAt(t, Placement{Sums: sums, Pitch: t.Cols})
}

// Placement is where a tile's distances go. Only with a shape of OneKernel may they have gaps, or an Image.
type Placement struct {
	// Image, unless it is empty, gets their transpose.
	Sums, Image device.Buffer
	// Pitch is the elements from one row of either to the next.
	Pitch int
}

// ComputeAt is Compute for any placement.
func (s *GPUSummer) ComputeAt(t Tile, to Placement) error {
	if (to.Pitch != t.Cols || to.Image.Size > 0) && !s.plan.OneKernel() {
		panic("distances that take several kernels must be dense")
	}
	sums, count := to.Sums, t.Rows*t.Cols
	for i, pass := range s.passes {
		to.Sums = sums.From(s.Working.Bytes(i * count))
		// With no dimensions at all, one empty slab still writes the zeros.
		for first := 0; first < max(s.Dims(), 1); first += s.plan.Slab {
			dims, err := s.place(t, pass, first)
			if err != nil {
				return err
			}
			if err := s.sumSlab(t, pass, dims, sums, to); err != nil {
				return err
			}
		}
	}
	if s.concluded() {
		conclude := cuda.Conclude{Type: s.Working, Sums: sums, Pairs: count, Formula: s.formula, Constant: s.constant, Narrow: s.Narrow}
		if err := s.lane.Launch(conclude, array.CeilDiv(count, cuda.DistanceTileThreads), 1); err != nil {
			return err
		}
	}
	if s.Repairs {
		return s.repair(t, sums)
	}
	return nil
}

// DenseX returns some prepared rows of X, whole and dense. The plan's slab must hold them.
func (s *GPUSummer) DenseX(top, rows int) (device.Buffer, error) {
	placed, err := s.panel(&s.x, Tile{top, 0, rows, s.Dims()})
	return placed.start, err
}

func (s *GPUSummer) place(t Tile, p pass, first int) (placed slab, err error) {
	dims := min(s.plan.Slab, s.Dims()-first)
	placed = slab{dims: dims, opens: first == 0, closes: first+dims == s.Dims()}
	if placed.x, err = s.panel(&s.x, Tile{t.Top, first, t.Rows, dims}); err == nil {
		placed.y, err = s.panel(&s.y, Tile{t.Left, first, t.Cols, dims})
	}
	if err == nil && s.weighted() && !p.unweighted {
		placed.weights, err = s.panel(&s.w, Tile{0, first, 1, dims})
	}
	return placed, err
}

// panel finds a block among the values that are held, or else reads it into the lane's own buffer.
func (s *GPUSummer) panel(o *operand, block Tile) (_ panel, err error) {
	if o.held {
		return s.skip(panel{o.values, s.Dims()}, block.Top*s.Dims()+block.Left), nil
	}
	if o.slab != block {
		o.slab, err = block, o.read(s.lane.Dense(o.values, s.Working, block.Rows, block.Cols), block.Top, block.Left)
	}
	return panel{o.values, block.Cols}, err
}

func (s *GPUSummer) skip(p panel, elements int) panel {
	if p.start.Size == 0 {
		return p
	}
	return panel{p.start.From(s.Working.Bytes(elements)), p.pitch}
}

// sumSlab adds to the sums of one pass. Those of the first may scale its terms.
func (s *GPUSummer) sumSlab(t Tile, p pass, whole slab, firstSums device.Buffer, to Placement) error {
	for done := 0; ; {
		length := s.plan.launchDims(whole.dims - done)
		last := done+length == whole.dims
		part := slab{
			s.skip(whole.x, done), s.skip(whole.y, done), s.skip(whole.weights, done),
			length, whole.opens && done == 0, whole.closes && last,
		}
		if err := s.sum(t, p, part, firstSums, to); err != nil {
			return err
		}
		s.advance(Terms(t.Rows, t.Cols, length, part.closes) / float64(len(s.passes)))
		if done += length; last {
			return nil
		}
	}
}

// sum adds some dimensions to a tile's sums, with one grid.
func (s *GPUSummer) sum(t Tile, p pass, part slab, firstSums device.Buffer, to Placement) error {
	if s.Bitwise() {
		return s.count(t, part, to)
	}
	l, sums := s.lane, to.Sums
	carry, partials := s.workspace.carry.On(l), s.workspace.partials.On(l)
	if s.Wide() {
		carry = sums
	}
	runs, serial := max(1, array.CeilDiv(part.dims, pairs.Run)), 1
	if s.plan.sumsSerially() {
		runs, serial = 1, runs
	}
	folds := runs > 1 || s.plan.Folded
	if !folds && p.term == pairs.Squares {
		partials = device.Buffer{}
	} else if !folds {
		partials = sums
	}
	join := cuda.FoldSums
	switch p.term {
	case pairs.Absolute:
		p.a = -1
	case pairs.Total:
		p.a = 1
	case pairs.Largest:
		join = cuda.FoldLargest
	}
	variant, blocks := s.plan.kernel(p.term, t, runs)
	err := l.Launch(cuda.Sum{
		Variant: variant, Type: s.Working, X: part.x.start, XPitch: part.x.pitch, Y: part.y.start, YPitch: part.y.pitch,
		Rows: t.Rows, Cols: t.Cols, Dims: part.dims, Weights: part.weights.start, Scales: firstSums, A: p.a, B: p.b,
		Pitch: to.Pitch, Image: to.Image, Partials: partials, Carry: carry, Out: sums, Opens: part.opens, Closes: part.closes, Root: s.root,
	}, blocks*runs, Terms(1, 1, min(part.dims, serial*pairs.Run), true))
	if err != nil || !folds {
		return err
	}
	return l.Launch(cuda.Fold{
		Variant: join, Type: s.Working, Partials: partials, Pairs: t.Rows * t.Cols, Runs: runs,
		Carry: carry, Out: sums, Opens: part.opens, Closes: part.closes, Root: s.root,
	}, array.CeilDiv(t.Rows*t.Cols, cuda.DistanceTileThreads), Terms(1, 1, runs, true))
}
