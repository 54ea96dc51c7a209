package bispectrum

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/triples"
)

// totals is the sums over all windows, from which the mean or the bicoherence follows. It has for each tile the high
// parts of its planes, and then their low parts.
type totals struct {
	tiles      *tiling
	values     []float64
	tileValues int
}

func (t *totals) of(tiles span) []float64 {
	return t.values[2*tiles.first*t.tileValues : 2*tiles.end()*t.tileValues]
}

// start returns where a pair's first plane has its high part.
func (t *totals) start(at pair) int {
	tile, index := t.tiles.place(at)
	return 2*tile*t.tileValues + index
}

func (t *totals) total(at int) float64 { return t.values[at] + t.values[at+t.tileValues] }

// The result is written in blocks, since the symmetries turn its rows into columns and diagonals of the tiles.
const blockRows, blockCols = 32, 64

// finishOnHost has add fill the totals in host memory, and then writes the result.
func (p *problem) finishOnHost(call *pipeline.Call, add func(totals) error) (err error) {
	memory, t := pipeline.Arena{Call: call}, totals{tiles: p.tiles, tileValues: p.tileValues()}
	defer memory.Release()
	if t.values, err = pipeline.Allocate[float64](&memory, 2*p.tiles.count()*t.tileValues); err != nil {
		return err
	}
	if err := add(t); err != nil {
		return err
	}
	bins, down := span{0, p.Bins}, array.CeilDiv(p.Bins, blockRows)
	work := pipeline.Work{
		Chunks: down * array.CeilDiv(p.Bins, blockCols), Seconds: p.finishSeconds(),
		Scratch: p.dtype.Bytes(blockRows * blockCols),
	}
	finish := finishBlock[float64]
	if p.narrow() {
		finish = finishBlock[float32]
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		rows, cols := bins.piece(chunk%down, blockRows), bins.piece(chunk/down, blockCols)
		finish(&p.shape, &t, w.Scratch, rows, cols)
		array.Pair(p.out.Block(rows.first, cols.first, rows.count, cols.count),
			array.Dense(w.Scratch, p.dtype, rows.count, cols.count).Batch(), array.Copy)
		return nil
	})
}

func finishBlock[T triples.Float](s *shape, table *totals, to unsafe.Pointer, rows, cols span) {
	out := unsafe.Slice((*T)(to), s.dtype.Bytes(rows.count*cols.count)/array.SizeOf[T]())
	var indices [blockCols]int
	for i := range cols.count {
		indices[i] = s.tiles.index(s.FirstBin + cols.first + i)
	}
	share := 1 / float64(s.windows)
	for row := range rows.count {
		j := s.tiles.index(s.FirstBin + rows.first + row)
		for col, k := range indices[:cols.count] {
			at, sign := table.tiles.product(j, k)
			start, i := table.start(at), row*cols.count+col
			re, im := table.total(start), sign*table.total(start+plane)
			if s.Output == Mean {
				out[2*i], out[2*i+1] = T(re*share), T(im*share)
				continue
			}
			both, third := table.tiles.powers(j, k)
			out[i] = T(bicoherence(re, im, table.total(table.start(both)+2*plane), table.total(table.start(third)+3*plane)))
		}
	}
}

// bicoherence divides before it squares, so that no sixth power of the signal is formed.
func bicoherence(re, im, both, third float64) float64 {
	divisor := math.Sqrt(both) * math.Sqrt(third)
	if divisor == 0 {
		return 0
	}
	re, im = re/divisor, im/divisor
	return min(power(re, im), 1)
}
