package distance

import (
	"math"
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

// The host keeps shortlists, so any k works. A chunk goes in rounds: the GPU is told what each query's points must
// beat, and lists those that do among the next tiles. A round that doubles the points seen finds about k for each query,
// so hardly anything crosses the bus.

const (
	nearestModule = cuda.Module("nearest")
	// Whole tiles are fetched until denseFactor times k points have been seen, since most would be listed anyway.
	denseFactor = 8
	// longestRound, in tiles, keeps a grid's blocks within 31 bits.
	longestRound = 4096
	// Repairing a distance by itself costs several hundred times its share of a tile. Once one in repairFactor of a
	// chunk's pairs has needed that, the rest is taken in whole tiles.
	repairFactor = 2000
	// sifted and queryBits are the kernels' SIFTED and QUERY_BITS.
	sifted, queryBits = 8, 16
)

func (n neighbours) onGPU(limits pipeline.Limits) pipeline.Plan {
	rounds := planHuntOnGPU(n.shape(), n.k, n.passes[0].term == pairs.Squares, limits)
	plan := rounds.buffers()
	plan.Run = func(exec *pipeline.Executor) error {
		if n.wide() {
			return runHunt(exec.Call, n, rounds.hunt, func(h *hunt[float64]) error { return h.runGPU(exec, rounds) })
		}
		return runHunt(exec.Call, n, rounds.hunt, func(h *hunt[float32]) error { return h.runGPU(exec, rounds) })
	}
	return plan
}

func (h *hunt[T]) runGPU(exec *pipeline.Executor, plan gpuHuntPlan) error {
	method := "direct"
	if plan.filtered {
		method = "filter, then direct"
	}
	exec.Begin(method, h.plan.chunks(), float64(h.x.Rows)*float64(h.plan.across()))
	if h.plan.chunks() == 0 {
		return nil
	}
	if err := h.sendResidents(exec, plan.gpuPlan); err != nil {
		return err
	}
	if plan.filtered {
		if err := h.packPoints(exec, plan); err != nil {
			return err
		}
	}
	return exec.Each("block of queries", h.plan.chunks(), func(l *pipeline.Lane, chunk int) error {
		scratch, err := exec.Scratch(h.partyBytes() + entryBytes*array.Bytes(h.plan.tileRows))
		if err != nil {
			return err
		}
		defer scratch.Release()
		g := gpuParty[T]{
			party: h.startParty(chunk, scratch.Base, l.Stopped), lane: l, capacity: plan.capacity,
			summer: gpuSummer{problem: h.problem, plan: plan.gpuPlan, lane: l, advance: func(float64) {}},
			bars:   unsafe.Add(scratch.Base, h.partyBytes()),
		}
		if h.repairs == nil { // which only the host can make
			g.room = plan.room
		}
		return g.run(exec.Call, plan.filtered)
	})
}

// gpuParty is a chunk on a lane.
type gpuParty[T pairs.Float] struct {
	*party[T]
	lane     *pipeline.Lane
	summer   gpuSummer
	capacity int
	room     int            // in each bin; 0 if only the host has shortlists
	bars     unsafe.Pointer // room for an entry for each query
	repaired int            // candidates, each by itself
}

func (g *gpuParty[T]) run(call *pipeline.Call, filtered bool) error {
	if filtered {
		if err := g.packQueries(); err != nil {
			return err
		}
	}
	if g.room > 0 {
		if err := g.startKeeping(); err != nil {
			return err
		}
	}
	// Even a good filter lets too much through in the few tiles nearest to sorted queries.
	span, seen, patience := 1, 0, 4+bits.Len(uint(g.route.count))
	for g.route.left > 0 {
		span = min(span, g.route.left)
		found := math.MaxInt
		if g.repaired > g.rows*(1+g.route.count*g.plan.tileCols/repairFactor) {
			span = 1
		} else if seen*g.plan.tileCols >= denseFactor*g.k {
			var err error
			if found, err = g.round(span, filtered); err != nil {
				return err
			}
			if found > g.capacity && span > 1 {
				span /= 2
				continue
			}
			if found > g.capacity {
				patience--
				filtered = filtered && patience > 0
			}
		}
		if found > g.capacity {
			if err := g.takeWholeTile(); err != nil {
				return err
			}
		}
		g.route, seen = g.route.after(span), seen+span
		call.Advance(float64(g.rows * span))
		if found <= g.capacity/2 {
			span = min(2*span, longestRound)
		}
	}
	if g.room > 0 {
		if err := g.joinKept(); err != nil {
			return err
		}
	}
	return g.finish()
}

func (g *gpuParty[T]) takeWholeTile() error {
	t := g.tileAt(g.route)
	if err := g.summer.compute(t); err != nil {
		return err
	}
	if g.room > 0 {
		return g.keepTile(t)
	}
	return g.lane.Receive(g.lane.Own[ownOut], g.working, t.rows, t.cols, func(row, col int, piece array.Matrix) error {
		return g.offerTile(row, t.left+col, piece)
	})
}

// round lists the candidates in the next tiles and returns their number. Unless that is over the capacity, it has
// offered them all.
func (g *gpuParty[T]) round(span int, filtered bool) (found int, err error) {
	l, list := g.lane, g.sift
	if filtered {
		list = g.filter
	}
	if err := l.Fill(l.Own[ownCount], 0); err != nil {
		return 0, err
	}
	if err := g.sendBars(); err != nil {
		return 0, err
	}
	if err := list(span); err != nil {
		return 0, err
	}
	if found, err = g.fetchCount(l.Own[ownCount]); err != nil || found > g.capacity {
		return found, err
	}
	if filtered {
		if err := g.measure(found); err != nil {
			return 0, err
		}
	}
	if g.room > 0 {
		if leftOver, err := g.keepCandidates(found); err != nil || leftOver == 0 {
			return found, err
		}
	}
	return found, l.Receive(l.Own[ownCandidates], array.Complex128, 1, found, func(_, _ int, piece array.Matrix) error {
		return g.offerCandidates(rowOf[candidate](piece, 0))
	})
}

// sendBars tells the GPU each query's farthest, unless it keeps shortlists itself.
func (g *gpuParty[T]) sendBars() error {
	if g.room > 0 {
		return nil
	}
	bars := array.Dense(g.bars, array.Complex128, 1, g.rows)
	for row := range g.rows {
		rowOf[entry](bars, 0)[row] = g.shortlist(row)[0]
	}
	return g.lane.Upload(g.lane.Own[ownBars], bars)
}

func (g *gpuParty[T]) fetchCount(from device.Buffer) (count int, err error) {
	err = g.lane.Receive(from, array.Uint32, 1, 1, func(_, _ int, value array.Matrix) error {
		count = int(*(*uint32)(value.Base))
		return nil
	})
	return count, err
}

// candidate is the kernels' Candidate. Its key is vacant once the GPU's shortlists have had it.
type candidate struct{ key, pair uint64 }

func (g *gpuParty[T]) offerCandidates(candidates []candidate) error {
	for _, c := range candidates {
		if c.key == vacant.key {
			continue
		}
		row, e := int(c.pair&(1<<queryBits-1)), entry{c.key, int(c.pair >> queryBits)}
		if g.repairs != nil && suspect(float64(distanceOf[T](e.key)), g.repairs.tiny) {
			distance := distanceOf[T](e.key)
			if err := g.settle(row, e.point, array.Dense(unsafe.Pointer(&distance), g.working, 1, 1)); err != nil {
				return err
			}
			e.key, g.repaired = keyOf(distance), g.repaired+1
		}
		g.shortlist(row).offer(e)
	}
	return nil
}

// listArgs are the last parameters of the kernels that list candidates.
func (g *gpuParty[T]) listArgs(bars int) []pipeline.Arg {
	own := g.lane.Own
	return []pipeline.Arg{
		pipeline.Ptr(own[bars]), pipeline.Ptr(own[ownCount]), pipeline.Ptr(own[ownCandidates]), pipeline.Int(g.capacity),
	}
}

// sift computes each tile's distances, and lists those that beat their query's farthest or need repair.
func (g *gpuParty[T]) sift(span int) error {
	l, trusted := g.lane, uint64(0)
	if g.repairs != nil {
		trusted = max(keyOf(T(g.repairs.tiny)), 1)
	}
	for stop := range span {
		t := g.tileAt(g.route.after(stop))
		if err := g.summer.compute(t); err != nil {
			return err
		}
		err := l.LaunchGrid(pipeline.Grid{
			Module: nearestModule, Kernel: "nearest_sift_" + g.working.String(),
			Blocks: array.CeilDiv(t.rows*t.cols, blockThreads*sifted), Threads: blockThreads, BlockWork: 1,
			Args: append([]pipeline.Arg{
				pipeline.Ptr(l.Own[ownOut]), pipeline.Int(t.rows * t.cols), pipeline.Int(t.cols), pipeline.Int(t.left), trusted,
			}, g.listArgs(ownBars)...),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
