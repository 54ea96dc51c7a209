package distance

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
)

// Where a metric grows with the sum of squares D², a float32 dot product rules out most points at half the cost of
// their distance, or far less for float64. Those that it lets through are measured by the direct method, so it can
// change no answer, provided that it never rules out a pair with D²/2 within the query's reach.
//
// Let u = 2^-24, and a and b be the two rows less a common centre, rounded to float32, with squared norms A and B.
// Rounding moves each by u times its norm, so |a-b|² ≤ D² + 4u(A+B), and a·b ≥ (A+B)(1/2 - 2u) - D²/2. The kernel
// compares a·b - cB/2 with cA/2 - reach. Its d multiply-adds err by at most du(A+B), and its three other roundings by
// u(A+B+reach), all to first order. So the pair passes if c ≤ 1 - (2d+6)u and reach ≥ (1+u) D²/2. The discount and
// nearest_reach leave room for the higher orders and for underflow, and rows that could overflow always pass.

const (
	// packSide and packSlice are SIDE and SLICE in nearest.cu.
	packSide, packSlice = 128, 8
	// filterColumns keeps a block short and the discount near 1.
	filterColumns = 2048
)

func discount(columns int) float64 { return 1 - float64(2*columns+16)*0x1p-24 }

func packDepth(columns int) int { return array.RoundUp(columns, packSlice) }

func packBytes(rows, columns int) array.Bytes {
	return array.Float32.Bytes(array.RoundUp(rows, packSide) * (1 + packDepth(columns)))
}

// pack fills a buffer with the filter's form of some dense rows, and then with padding.
func (p problem) pack(l *pipeline.Lane, packs, rows device.Buffer, count int) error {
	d := p.x.Cols
	return l.LaunchGrid(pipeline.Grid{
		Module: nearestModule, Kernel: "nearest_pack_" + p.working.String(),
		Blocks: int(packs.Size / packBytes(packSide, d)), Threads: packSide, BlockWork: terms(1, 1, d, true),
		Args: []pipeline.Arg{
			pipeline.Ptr(rows), pipeline.Int(count), pipeline.Int(d), pipeline.Int(packDepth(d)),
			pipeline.Ptr(l.Shared[sharedCentre]), math.Float64bits(discount(d)), pipeline.Ptr(packs),
		},
	})
}

func (p problem) packPoints(exec *pipeline.Executor, plan gpuHuntPlan) error {
	memory := &pipeline.Arena{Call: exec.Call}
	defer memory.Release()
	middle, err := middles(memory, p.y)
	if err != nil {
		return err
	}
	centre, err := memory.Matrix(p.working, 1, p.y.Cols)
	if err != nil {
		return err
	}
	centre.Store(middle, 0, 0)
	return exec.EachOnEveryGPU("packing the points", 1, func(l *pipeline.Lane, _ int) error {
		if err := l.Upload(l.Shared[sharedCentre], centre); err != nil {
			return err
		}
		return p.pack(l, l.Shared[sharedPacks].Slice(0, plan.buffers().Shared[sharedPacks]), l.Shared[sharedY], p.y.Rows)
	})
}

func (g *gpuParty[T]) packQueries() error {
	queries, err := g.summer.send(ownX, g.x, tile{g.top, 0, g.rows, g.x.Cols})
	if err != nil {
		return err
	}
	return g.pack(g.lane, g.lane.Own[ownPacks].Slice(0, packBytes(g.rows, g.x.Cols)), queries.start, g.rows)
}

// filter lists the pairs in the next tiles that may be within reach.
func (g *gpuParty[T]) filter(span int) error {
	l, r := g.lane, g.route
	err := l.LaunchGrid(pipeline.Grid{
		Module: nearestModule, Kernel: "nearest_reach", Blocks: array.CeilDiv(g.rows, blockThreads), Threads: blockThreads, BlockWork: 1,
		Args: []pipeline.Arg{
			pipeline.Ptr(l.Own[ownBars]), pipeline.Int(g.rows),
			pipeline.Bool(g.wide()), pipeline.Bool(g.root), pipeline.Int(int(g.formula)), math.Float64bits(g.constant),
			pipeline.Ptr(l.Own[ownReaches]),
		},
	})
	if err != nil {
		return err
	}
	packs := g.plan.tileCols / packSide
	return l.LaunchGrid(pipeline.Grid{
		Module: nearestModule, Kernel: "nearest_filter",
		Blocks: array.CeilDiv(g.rows, packSide) * packs * span, Threads: blockThreads, BlockWork: terms(1, 1, g.x.Cols, true),
		Args: append([]pipeline.Arg{
			pipeline.Ptr(l.Own[ownPacks]), pipeline.Ptr(l.Shared[sharedPacks]), pipeline.Int(g.rows),
			pipeline.Int(packDepth(g.x.Cols)), pipeline.Int(packs),
			pipeline.Int(r.first), pipeline.Int(r.count), pipeline.Int(r.stride), pipeline.Int(r.at),
		}, g.listArgs(ownReaches)...),
	})
}

// measure gives the filter's candidates their keys.
func (g *gpuParty[T]) measure(count int) error {
	l := g.lane
	return l.LaunchGrid(pipeline.Grid{
		Module: nearestModule, Kernel: "nearest_measure_" + g.working.String(),
		Blocks: array.CeilDiv(count, blockThreads), Threads: blockThreads, BlockWork: terms(1, 1, g.x.Cols, true),
		Args: []pipeline.Arg{
			pipeline.Ptr(l.Own[ownX]), pipeline.Ptr(l.Shared[sharedY]), pipeline.Int(g.x.Cols),
			pipeline.Ptr(l.Own[ownCandidates]), pipeline.Int(count),
			pipeline.Bool(g.root), pipeline.Int(int(g.formula)), math.Float64bits(g.constant), pipeline.Bool(g.narrow),
		},
	})
}
