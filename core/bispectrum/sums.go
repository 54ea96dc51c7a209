package bispectrum

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/triples"
)

// sums is the totals over all windows, from which the mean or the bicoherence follows.
type sums struct {
	*spectra
	// totals has for each tile the high parts of its planes, and then their low parts.
	totals []float64
}

// withSums has add fill the totals, and then writes the result.
func (p *problem) withSums(call *pipeline.Call, add func(*sums) error) error {
	return p.withSpectra(call, func(spectra *spectra) (err error) {
		s := &sums{spectra: spectra}
		if s.totals, err = pipeline.Allocate[float64](&s.memory, 2*s.tiles.count()*s.tileValues()); err != nil {
			return err
		}
		if err := add(s); err != nil {
			return err
		}
		if p.narrow() {
			return finish[float32](s)
		}
		return finish[float64](s)
	})
}

func (s *sums) tileValues() int { return s.planes() * plane }

func (s *sums) totalsOf(tiles span) []float64 {
	return s.totals[2*tiles.first*s.tileValues() : 2*tiles.end()*s.tileValues()]
}

// eachBatch makes the records of one batch of windows after another.
func (s *sums) eachBatch(batch int, use func(records []float64, windows span) error) error {
	records, err := pipeline.Allocate[float64](&s.memory, batch*s.record.pitch())
	if err != nil {
		return err
	}
	for windows := range (span{0, s.windows}).pieces(batch) {
		if err := s.fillInParallel(records, windows); err != nil {
			return err
		}
		if err := use(records[:windows.count*s.record.pitch()], windows); err != nil {
			return err
		}
	}
	return nil
}

// The result is written in blocks, since the symmetries turn its rows into columns and diagonals of the tiles.
const blockRows, blockCols = 32, 64

func finish[T triples.Float](s *sums) error {
	bins, down := span{0, s.Bins}, array.CeilDiv(s.Bins, blockRows)
	work := pipeline.Work{
		Chunks: down * array.CeilDiv(s.Bins, blockCols), Seconds: s.finishSeconds(),
		Scratch: s.dtype.Bytes(blockRows * blockCols),
	}
	return s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		rows, cols := bins.piece(chunk%down, blockRows), bins.piece(chunk/down, blockCols)
		finishBlock(s, unsafe.Slice((*T)(w.Scratch), int(work.Scratch)/int(unsafe.Sizeof(T(0)))), rows, cols)
		array.Copy(s.out.first.Block(rows.first, cols.first, rows.count, cols.count),
			array.Dense(w.Scratch, s.dtype, rows.count, cols.count))
		return nil
	})
}

func finishBlock[T triples.Float](s *sums, out []T, rows, cols span) {
	var indices [blockCols]int
	for i := range cols.count {
		indices[i] = s.tiles.index(s.FirstBin + cols.first + i)
	}
	table := lookup{s.tiles, s.totals, s.tileValues()}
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

// lookup reads the totals.
type lookup struct {
	tiles      *tiling
	totals     []float64
	tileValues int
}

// start returns where a pair's first plane has its high part.
func (l *lookup) start(at pair) int {
	tile, index := l.tiles.place(at)
	return 2*tile*l.tileValues + index
}

func (l *lookup) total(at int) float64 { return l.totals[at] + l.totals[at+l.tileValues] }

// bicoherence divides before it squares, so that no sixth power of the signal is formed.
func bicoherence(re, im, both, third float64) float64 {
	divisor := math.Sqrt(both) * math.Sqrt(third)
	if divisor == 0 {
		return 0
	}
	re, im = re/divisor, im/divisor
	return min(re*re+im*im, 1)
}
