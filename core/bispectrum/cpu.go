package bispectrum

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/triples"
)

const (
	// pieceBytes of a stack are made in the first-level cache, and then copied out.
	pieceBytes = 16 * array.KiB
	// cachedBytes, of spectra or of one run's sums, stay in a second-level cache.
	cachedBytes = 512 * array.KiB
)

// floatsOf returns the start of a worker's scratch.
func floatsOf(w *pipeline.Worker, count int) []float64 {
	return unsafe.Slice((*float64)(w.Scratch), count)
}

func (p *problem) stackOnCPU(call *pipeline.Call) error {
	const chunkSeconds = 500e-6 // of transforms, where a narrow range makes them most of the work
	chunks := p.cutStack(p.chunkBytes(call.Threads()), max(cachedBytes, 2*p.record.bytes()), int(chunkSeconds/p.spectraSeconds))
	call.Begin(p.method(p.channels, triples.Best().Name), chunks.count(), p.seconds())
	return p.withSpectra(call, func(s *spectra) error {
		if p.narrow() {
			return runStack[float32](s, chunks)
		}
		return runStack[float64](s, chunks)
	})
}

func runStack[T triples.Float](s *spectra, chunks stackChunks) error {
	recordValues := chunks.windows * s.record.pitch()
	pieceRows := max(1, int(pieceBytes/s.dtype.Bytes(s.Bins)))
	pieceValues := 2 * (pieceRows*s.Bins + triples.Step) // each row may spill into the next
	work := pipeline.Work{
		Chunks: chunks.count(), Seconds: s.cost().OnCPU(1),
		Scratch: array.Float64.Bytes(s.scratch + recordValues + pieceValues),
	}
	return s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		rows := chunks.all.piece(chunk, chunks.rows)
		windows, scratch := s.windowsOf(rows), floatsOf(w, s.scratch+recordValues+pieceValues)
		records, values := scratch[s.scratch:], unsafe.Pointer(&scratch[s.scratch+recordValues])
		if err := s.fill(records, windows, scratch[:s.scratch], w.Stopped); err != nil {
			return err
		}
		defer s.call.Advance(s.share(rows.count))
		for before, part := range s.rowsOf(rows).Matrices() {
			top := rows.first + before - windows.first*s.Bins
			for piece := range (span{0, part.Rows}).pieces(pieceRows) {
				multiplyRows(&s.shape, unsafe.Slice((*T)(values), pieceValues), records, span{top + piece.first, piece.count})
				array.Stream(part.Block(piece.first, 0, piece.count, s.Bins), array.Dense(values, s.dtype, piece.count, s.Bins))
				if err := w.Stopped(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// rowsOf returns some rows of the result.
func (p *problem) rowsOf(rows span) array.Batch {
	return p.out.Block(rows.first, 0, rows.count, p.Bins)
}

// multiplyRows writes rows of the stack of some records.
func multiplyRows[T triples.Float](s *shape, out []T, records []float64, rows span) {
	kernel, r, cols := triples.RowsOf[T](triples.Best()), &s.record, array.RoundUp(s.Bins, triples.Step)
	re, j := records[rows.first/s.Bins*r.pitch():], rows.first%s.Bins
	for i := range rows.count {
		if s.Output == Magnitude {
			kernel.Magnitudes(out[i*s.Bins:][:cols], re[r.x+j], re[r.y:][:cols], re[r.z+j:][:cols])
		} else {
			im := re[r.width:]
			kernel.Products(out[2*i*s.Bins:][:2*cols], re[r.x+j], im[r.x+j],
				re[r.y:][:cols], im[r.y:][:cols], re[r.z+j:][:cols], im[r.z+j:][:cols])
		}
		if j++; j == s.Bins {
			re, j = re[r.pitch():], 0
		}
	}
}

// sumOnCPU has two ways to share out the work. They add the same numbers in the same order.
func (p *problem) sumOnCPU(call *pipeline.Call) error {
	runs, tiles := array.CeilDiv(p.windows, run), p.tiles.count()
	chunks, add := tiles*array.CeilDiv(p.windows, p.batch()), cpuSums.addByTiles
	if p.partialBytes(tiles) <= cachedBytes && runs >= call.Threads() {
		chunks, add = runs, cpuSums.addByRuns
	}
	call.Begin(p.method(p.channels, triples.Best().Name), chunks, p.seconds())
	return p.withSpectra(call, func(s *spectra) error {
		return p.finishOnHost(call, func(t totals) error { return add(cpuSums{s, t}) })
	})
}

// cpuSums adds the windows to the totals.
type cpuSums struct {
	*spectra
	totals totals
}

// addByRuns suits few tiles: a thread takes a run of windows from samples to sums within its own cache.
func (s cpuSums) addByRuns() error {
	tiles, each := s.tiles.count(), s.tileValues()
	batch := min(s.windows, run*int(smallBatch/s.partialBytes(tiles)))
	partials, err := pipeline.Allocate[float64](&s.memory, array.CeilDiv(batch, run)*tiles*each)
	if err != nil {
		return err
	}
	scratchValues, runSeconds := s.scratch+run*s.record.pitch(), run*s.seconds()/float64(s.windows)
	for windows := range (span{0, s.windows}).pieces(batch) {
		runs := array.CeilDiv(windows.count, run)
		work := pipeline.Work{Chunks: runs, Seconds: float64(runs) * runSeconds, Scratch: array.Float64.Bytes(scratchValues)}
		err := s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
			some, scratch := windows.piece(chunk, run), floatsOf(w, scratchValues)
			if err := s.fill(scratch[s.scratch:], some, scratch[:s.scratch], w.Stopped); err != nil {
				return err
			}
			for tile := range tiles {
				s.sumTile(partials[(tile*runs+chunk)*each:][:each], tile, scratch[s.scratch:], some.count)
			}
			s.call.Advance(runSeconds)
			return nil
		})
		if err != nil {
			return err
		}
		work = pipeline.Work{Chunks: tiles, Seconds: float64(runs*tiles*each) * 1e-9}
		err = s.call.Parallel(work, func(_ *pipeline.Worker, tile int) error {
			for i := range runs {
				s.fold(tile, partials[(tile*runs+i)*each:][:each], windows.first == 0 && i == 0)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addByTiles makes a batch's spectra once, and then gives each thread some neighbouring tiles.
func (s cpuSums) addByTiles() error {
	const mostNeighbours = 16 // they share most of their bins, which are then in the cache
	tiles := span{0, s.tiles.count()}
	neighbours := max(1, min(mostNeighbours, tiles.count/(4*s.call.Threads())))
	records, err := pipeline.Allocate[float64](&s.memory, s.batch()*s.record.pitch())
	if err != nil {
		return err
	}
	for windows := range (span{0, s.windows}).pieces(s.batch()) {
		if err := s.fillInParallel(records, windows); err != nil {
			return err
		}
		seconds := float64(windows.count) * s.productSeconds()
		work := pipeline.Work{Chunks: array.CeilDiv(tiles.count, neighbours), Seconds: seconds, Scratch: s.partialBytes(1)}
		err := s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
			own, partial := tiles.piece(chunk, neighbours), floatsOf(w, s.tileValues())
			for some := range (span{0, windows.count}).pieces(run) {
				for tile := own.first; tile < own.end(); tile++ {
					s.sumTile(partial, tile, records[some.first*s.record.pitch():], some.count)
					s.fold(tile, partial, windows.first+some.first == 0)
				}
			}
			s.call.Advance(seconds * float64(own.count) / float64(tiles.count))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s cpuSums) sumTile(partial []float64, tile int, records []float64, windows int) {
	top, left := s.tiles.corner(tile)
	r := &s.record
	triples.Best().SumTile(partial, triples.Factors{
		X: records[r.x+top:], Y: records[r.y+left:], Z: records[r.z+top+left:],
		Width: r.width, Pitch: r.pitch(), Windows: windows,
	})
}

// fold adds a run to a tile's totals, which it may open.
func (s cpuSums) fold(tile int, partial []float64, opens bool) {
	totals := s.totals.of(span{tile, 1})
	if opens {
		clear(totals)
	}
	triples.Best().Fold(totals[:len(partial)], totals[len(partial):], partial)
}
