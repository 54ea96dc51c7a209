package metric

import (
	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

// sumKernels has each term's kernel for each shape of block in distance_tile.cuh. Some terms have no large one.
var sumKernels = [pairs.Terms]struct{ large, small, row, column cuda.SumVariant }{
	pairs.Squares:         {cuda.SumSquaresLarge, cuda.SumSquaresSmall, cuda.SumSquaresRow, cuda.SumSquaresColumn},
	pairs.WeightedSquares: {cuda.SumWeightedSquaresLarge, cuda.SumWeightedSquaresSmall, cuda.SumWeightedSquaresRow, cuda.SumWeightedSquaresColumn},
	pairs.Absolute:        {cuda.SumAbsoluteLarge, cuda.SumAbsoluteSmall, cuda.SumAbsoluteRow, cuda.SumAbsoluteColumn},
	pairs.Total:           {cuda.SumAbsoluteLarge, cuda.SumAbsoluteSmall, cuda.SumAbsoluteRow, cuda.SumAbsoluteColumn},
	pairs.Largest:         {cuda.SumLargestLarge, cuda.SumLargestSmall, cuda.SumLargestRow, cuda.SumLargestColumn},
	pairs.Unequal:         {cuda.SumUnequalLarge, cuda.SumUnequalSmall, cuda.SumUnequalRow, cuda.SumUnequalColumn},
	pairs.Product:         {cuda.SumCellLarge, cuda.SumCellSmall, cuda.SumCellRow, cuda.SumCellColumn},
	pairs.Cell:            {cuda.SumCellLarge, cuda.SumCellSmall, cuda.SumCellRow, cuda.SumCellColumn},
	pairs.Either:          {cuda.SumEitherSmall, cuda.SumEitherSmall, cuda.SumEitherRow, cuda.SumEitherColumn},
	pairs.Canberra:        {cuda.SumCanberraSmall, cuda.SumCanberraSmall, cuda.SumCanberraRow, cuda.SumCanberraColumn},
	pairs.Power:           {cuda.SumPowerSmall, cuda.SumPowerSmall, cuda.SumPowerRow, cuda.SumPowerColumn},
	pairs.Divergence:      {cuda.SumDivergenceSmall, cuda.SumDivergenceSmall, cuda.SumDivergenceRow, cuda.SumDivergenceColumn},
}

// The CPU and the GPU must sum in runs of the same length, or this does not compile.
var _ [pairs.Run]struct{} = [cuda.DistanceTileRun]struct{}{}

// kernel returns a term's kernel and its blocks for each run of a tile. It takes a small one where the large one would be mostly
// padding, although that is about a quarter as efficient.
func (p *TilePlan) kernel(term pairs.Term, t Tile, runs int) (variant cuda.SumVariant, blocks int) {
	// The huge one has twice the pairs in a block, so it needs more of them to fill a GPU, and has too few threads to
	// hide the stores behind short sums.
	const huge, leastHugeBlocks, leastHugeDims = cuda.DistanceHugeSide, 128, 24
	blocks = array.CeilDiv(t.Rows, huge) * array.CeilDiv(t.Cols, huge)
	if term == pairs.Squares && p.DType == array.Float32 && p.Dims >= leastHugeDims &&
		blocks*runs >= leastHugeBlocks && 4*t.Rows*t.Cols >= 3*blocks*huge*huge {
		return cuda.SumSquaresHuge, blocks
	}
	const rows, cols, side = cuda.DistanceTileLargeRows, cuda.DistanceTileLargeCols, cuda.DistanceTileSmallSide
	padded := func(rows, cols int) int {
		return array.RoundUp(p.Tiling.TileRows, rows) * array.RoundUp(p.Tiling.TileCols, cols)
	}
	if k := sumKernels[term]; k.large == k.small || 4*padded(side, side) <= padded(rows, cols) {
		return smallKernel(term, t)
	}
	return sumKernels[term].large, array.CeilDiv(t.Rows, rows) * array.CeilDiv(t.Cols, cols)
}

// smallKernel chooses among the kernels in which a thread has one pair. A block that is a single row or column needs no
// padding for a set of a few points, but reads a value from global memory for each term.
func smallKernel(term pairs.Term, t Tile) (variant cuda.SumVariant, blocks int) {
	const side, length = cuda.DistanceTileSmallSide, cuda.DistanceTileThreads
	// These are what reading a term's values costs, in instructions.
	const fromShared, fromGlobal = 2, 8
	k, each := sumKernels[term], gpuInstructions[term]
	squares := array.CeilDiv(t.Rows, side) * array.CeilDiv(t.Cols, side)
	variant, blocks = k.row, t.Rows*array.CeilDiv(t.Cols, length)
	if t.Cols < t.Rows {
		variant, blocks = k.column, t.Cols*array.CeilDiv(t.Rows, length)
	}
	if float64(blocks)*(each+fromGlobal) < float64(squares)*(each+fromShared) {
		return variant, blocks
	}
	return k.small, squares
}
