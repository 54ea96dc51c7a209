package distance

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
)

// For a small k, a chunk keeps a second set of shortlists on the GPU. They take nearly all the candidates, which would
// otherwise keep every core of the host busier than the GPU, and they set the bars. What overflows a query's bin goes
// to the host's shortlists as usual, and at the end the two sets are joined.

const (
	// One thread serves a query, so mostKept and mostKeptCols, of a tile, bound the time of a block.
	mostKept, mostKeptCols = 64, 1024
	// keepThreads is small so that the few thousand queries of a chunk spread over many multiprocessors.
	keepThreads = 64
	// With so little left for the host, keepingLanes fill a GPU, and smaller chunks for more of them only add rounds.
	keepingLanes = 4
)

func (g *gpuParty[T]) startKeeping() error {
	if err := g.lane.Fill(g.lane.Own[ownBars], 0xff); err != nil { // every key is vacant
		return err
	}
	return g.lane.Fill(g.lane.Own[ownFilled], 0)
}

// keep launches a kernel that offers each query up to that many points.
func (g *gpuParty[T]) keep(kernel string, points int, args ...pipeline.Arg) error {
	return g.lane.LaunchGrid(pipeline.Grid{
		Module: nearestModule, Kernel: kernel,
		Blocks: array.CeilDiv(g.rows, keepThreads), Threads: keepThreads, BlockWork: float64(points),
		Args: append([]pipeline.Arg{pipeline.Ptr(g.lane.Own[ownBars]), pipeline.Int(g.rows), pipeline.Int(g.k)}, args...),
	})
}

func (g *gpuParty[T]) keepTile(t tile) error {
	return g.keep("nearest_keep_tile_"+g.working.String(), t.cols,
		pipeline.Ptr(g.lane.Own[ownOut]), pipeline.Int(t.cols), pipeline.Int(t.left))
}

// keepCandidates takes what it can from the list, and returns how many are left over in it.
func (g *gpuParty[T]) keepCandidates(count int) (int, error) {
	own := g.lane.Own
	leftOver := own[ownCount].From(array.Uint32.Size())
	bins := []pipeline.Arg{pipeline.Ptr(own[ownFilled]), pipeline.Ptr(own[ownBins]), pipeline.Int(g.room)}
	err := g.lane.LaunchGrid(pipeline.Grid{
		Module: nearestModule, Kernel: "nearest_bin",
		Blocks: array.CeilDiv(count, blockThreads), Threads: blockThreads, BlockWork: 1,
		Args: []pipeline.Arg{
			pipeline.Ptr(own[ownCandidates]), pipeline.Int(count), pipeline.Ptr(own[ownBars]), pipeline.Int(g.rows),
			bins[0], bins[1], bins[2], pipeline.Ptr(leftOver),
		},
	})
	if err == nil {
		err = g.keep("nearest_keep_bins", g.room, bins...)
	}
	if err != nil {
		return 0, err
	}
	return g.fetchCount(leftOver)
}

// joinKept offers the GPU's shortlists to the host's.
func (g *gpuParty[T]) joinKept() error {
	return g.lane.Receive(g.lane.Own[ownBars], array.Complex128, g.k, g.rows, func(_, first int, piece array.Matrix) error {
		for place := range piece.Rows {
			for row, e := range rowOf[entry](piece, place) {
				if e.key != vacant.key {
					g.shortlist(first + row).offer(e)
				}
			}
		}
		return nil
	})
}
