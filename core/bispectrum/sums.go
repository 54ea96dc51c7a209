package bispectrum

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/triples"
)

// totals is the sums over all windows of a result, from which the mean or the bicoherence follows. It has for each tile the high
// parts of its planes, and then their low parts.
type totals struct {
	tiles      *tiling
	values     []float64
	tileValues int
	// unfolded says that there is a single run. Its sums are the high parts, and the low parts are not used.
	unfolded bool
}

func (t *totals) of(tiles span) []float64 {
	return t.values[2*tiles.First*t.tileValues : 2*tiles.End()*t.tileValues]
}

// start returns where a pair's first plane has its high part.
func (t *totals) start(at pair) int {
	tile, index := t.tiles.place(at)
	return 2*tile*t.tileValues + index
}

func (t *totals) total(at int) float64 {
	high := t.values[at]
	if t.unfolded {
		return high + (high - high) //nolint:gocritic,staticcheck // folding would leave a low part of NaN if the sum is infinite
	}
	return high + t.values[at+t.tileValues]
}

// The result is written in blocks, since the symmetries turn its rows into columns and diagonals of the tiles.
const blockSide = 48

// totalsIn returns the totals of one of the results that lie one after another in some values.
func (s *shape) totalsIn(values []float64, index int) totals {
	each := s.totalsValues()
	return totals{s.tiles, values[index*each:][:each], s.tileValues(), s.windows <= run}
}

func (s *shape) totalsValues() int { return 2 * s.tiles.count() * s.tileValues() }

// finishOnHost takes the results one after another. It calls add to fill a result's totals in host memory, and then writes
// the result from them.
func (p *problem) finishOnHost(call *pipeline.Call, add func(t totals, result int) error) error {
	memory := pipeline.Arena{Call: call}
	defer memory.Release()
	values, err := pipeline.Allocate[float64](&memory, p.totalsValues())
	work := pipeline.Work{Chunks: p.blocks(), Seconds: p.finishSeconds(), Scratch: array.SizeOf[blockSpace]()}
	for result := 0; result < p.results && err == nil; result++ {
		if err = add(p.totalsIn(values, 0), result); err != nil {
			break
		}
		err = call.Parallel(work, func(w *pipeline.Worker, block int) error {
			p.finishBlock((*blockSpace)(w.Scratch), nil, values, span{First: result, Count: 1}, block)
			return nil
		})
	}
	return err
}

// blocks returns how many blocks cover one result.
func (s *shape) blocks() int {
	return array.CeilDiv(s.Bins, blockSide) * array.CeilDiv(s.Bins2, blockSide)
}

// mirrored reports whether the values at [j, k] and at [k, j] of a result come from the same totals.
func (s *shape) mirrored() bool {
	return s.square() && (s.tiles.symmetry == exchanges || s.tiles.symmetry == all)
}

// blockSpace is the scratch in which a block is made.
type blockSpace struct {
	values  [blockSide * blockSide]complex128
	sources blockSources
	// sums has the four totals of some bicoherences.
	sums [4][blockSide]float64
}

type blockSources [blockSide * blockSide]sources

// sources says where among the totals one value has its sums, and gives the factor for the product's imaginary part.
type sources struct {
	product, both, third int
	sign                 float64
}

// blockAt returns the rows and columns of a block, and whether it is computed. If the result is mirrored, those above the
// diagonal are not.
func (s *shape) blockAt(block int) (rows, cols span, computed bool) {
	down := array.CeilDiv(s.Bins, blockSide)
	rows, cols = span{Count: s.Bins}.Piece(block%down, blockSide), span{Count: s.Bins2}.Piece(block/down, blockSide)
	return rows, cols, rows.First >= cols.First || !s.mirrored()
}

// locateAll returns the sources of each block that is computed, or nil if they would not stay in the last-level cache.
func (p *problem) locateAll(memory *pipeline.Arena) ([]blockSources, error) {
	const room = 16 * array.MiB
	if array.SizeOf[blockSources]()*array.Bytes(p.blocks()) > room {
		return nil, nil
	}
	found, err := pipeline.Allocate[blockSources](memory, p.blocks())
	if err != nil {
		return nil, err
	}
	return found, memory.Call.ParallelSpans(len(found), p.finishSeconds()/float64(len(found)), func(first, end int) {
		for block := first; block < end; block++ {
			if rows, cols, computed := p.blockAt(block); computed {
				p.locate(&found[block], rows, cols)
			}
		}
	})
}

// finishBlock writes the same block of some results, whose totals lie one after another, and its reflection if they are
// mirrored. located is from locateAll, or nil.
func (p *problem) finishBlock(space *blockSpace, located []blockSources, values []float64, results span, block int) {
	rows, cols, computed := p.blockAt(block)
	if !computed {
		return
	}
	found, made := &space.sources, array.Dense(unsafe.Pointer(&space.values), p.dtype, rows.Count, cols.Count)
	if located != nil {
		found = &located[block]
	} else {
		p.locate(found, rows, cols)
	}
	finish := finishValues[float64]
	if p.narrow() {
		finish = finishValues[float32]
	}
	for i := range results.Count {
		finish(&p.shape, space, p.totalsIn(values, i), found[:rows.Count*cols.Count])
		top := (results.First + i) * p.Bins
		array.Pair(p.out.Block(top+rows.First, cols.First, rows.Count, cols.Count), made.Batch(), array.Copy)
		if p.mirrored() && rows != cols {
			array.Pair(p.out.Block(top+cols.First, rows.First, cols.Count, rows.Count), made.T().Batch(), array.Copy)
		}
	}
}

func (s *shape) locate(found *blockSources, rows, cols span) {
	table := totals{tiles: s.tiles, tileValues: s.tileValues()}
	var indices [blockSide]int
	for i := range cols.Count {
		_, indices[i] = s.tiles.index(0, s.FirstBin2+cols.First+i)
	}
	for row := range rows.Count {
		j, _ := s.tiles.index(s.FirstBin+rows.First+row, 0)
		for col, k := range indices[:cols.Count] {
			own := &found[row*cols.Count+col]
			at, sign := s.tiles.product(j, k)
			if own.product, own.sign = table.start(at), sign; s.Output == Bicoherence {
				both, third := s.tiles.powers(j, k)
				own.both, own.third = table.start(both)+2*plane, table.start(third)+3*plane
			}
		}
	}
}

func finishValues[T triples.Float](s *shape, space *blockSpace, table totals, found []sources) {
	to := unsafe.Pointer(&space.values)
	if s.Output == Bicoherence {
		finishBicoherences(unsafe.Slice((*T)(to), len(found)), &space.sums, table, found)
		return
	}
	out, share := unsafe.Slice((*[2]T)(to), len(found)), 1/float64(s.windows)
	for i := range found {
		own := &found[i]
		out[i][0], out[i][1] = T(table.total(own.product)*share), T(own.sign*table.total(own.product+plane)*share)
	}
}

func finishBicoherences[T triples.Float](out []T, sums *[4][blockSide]float64, table totals, found []sources) {
	re, im, both, third := &sums[0], &sums[1], &sums[2], &sums[3]
	for some := range (span{Count: len(found)}).Pieces(blockSide) {
		for i := range some.Count {
			own := &found[some.First+i]
			re[i], im[i] = table.total(own.product), own.sign*table.total(own.product+plane)
			both[i], third[i] = table.total(own.both), table.total(own.third)
		}
		triples.Best().Bicoherences(re[:array.RoundUp(some.Count, triples.Step)], im[:], both[:], third[:])
		for i, value := range re[:some.Count] {
			out[some.First+i] = T(value)
		}
	}
}
