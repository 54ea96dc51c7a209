package bispectrum

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/triples"
)

// sumOnCPU has three ways to share out the work: by results, by runs and by tiles. They add the same numbers in the same
// order.
func (p *problem) sumOnCPU(call *pipeline.Call) error {
	method := p.method(p.channels, triples.Best().Name)
	if together := p.resultsPerThread(call.Threads()); together > 0 {
		call.Begin(method, array.CeilDiv(p.results, together), p.seconds())
		return p.withSpectra(call, func(s *spectra) error { return s.sumByResults(together) })
	}
	runs, tiles := array.CeilDiv(p.windows, run), p.tiles.count()
	chunks, add, spareValues := tiles*array.CeilDiv(p.windows, p.batch()), cpuSums.addByTiles, p.batch()*p.record.pitch()
	if p.partialBytes(tiles) <= cachedBytes && runs >= max(2, call.Threads()) {
		chunks, add, spareValues = runs, cpuSums.addByRuns, array.CeilDiv(p.batchOfRuns(), run)*tiles*p.tileValues()
	}
	call.Begin(method, p.results*chunks, p.seconds())
	return p.withSpectra(call, func(s *spectra) error {
		spare, err := pipeline.Allocate[float64](&s.memory, spareValues)
		if err != nil {
			return err
		}
		return p.finishOnHost(call, func(t totals, result int) error {
			return add(cpuSums{s, t, p.windowsOfResults(span{First: result, Count: 1})}, spare)
		})
	})
}

// resultsPerThread returns how many results a thread takes at a time, or 0 if all threads should share each.
func (s *shape) resultsPerThread(threads int) int {
	const (
		chunksEach   = 4
		shareSeconds = 1e-3 // the least work for a result that all threads can share well
		totalsRoom   = 4 * cachedBytes
	)
	totals := s.totalsBytes(s.tiles.count())
	long := s.seconds()/float64(s.results)+s.finishSeconds() > shareSeconds
	if s.results == 1 || totals > smallBatch || (long && s.results < chunksEach*threads && s.results%threads != 0) {
		return 0
	}
	return max(1, min(int(totalsRoom/totals), s.results/(chunksEach*threads)))
}

// sumByResults suits many results: each thread computes some whole results, from their samples to their final values.
func (s *spectra) sumByResults(together int) (err error) {
	const tellSeconds = 1e-3 // of work between two reports of progress, which take a lock that all threads share
	recordValues, totalsValues := min(run, s.windows)*s.record.pitch(), together*s.totalsValues()
	values := s.scratch + recordValues + s.tileValues() + totalsValues
	work := pipeline.Work{
		Chunks: array.CeilDiv(s.results, together), Seconds: s.cost().CPUSeconds,
		Scratch: array.Float64.Bytes(values) + array.SizeOf[blockSpace](),
	}
	var located []blockSources
	if work.Chunks > 4*s.call.Threads() { // each would otherwise find the same sources again
		if located, err = s.locateAll(&s.memory); err != nil {
			return err
		}
	}
	return s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		results, scratch := span{Count: s.results}.Piece(chunk, together), floatsOf(w, values)
		records, partial, allTotals := scratch[s.scratch:], scratch[s.scratch+recordValues:][:s.tileValues()], scratch[values-totalsValues:]
		untold := 0.0
		for i := range results.Count {
			sums := cpuSums{s, s.totalsIn(allTotals, i), s.windowsOfResults(span{First: results.First + i, Count: 1})}
			for some := range sums.own.Pieces(run) {
				if err := s.fill(records, some, scratch[:s.scratch], w.Stopped); err != nil {
					return err
				}
				for tile := range s.tiles.count() {
					sums.addRun(partial, tile, records, some)
				}
				if untold += float64(some.Count) * s.windowSeconds(); untold > tellSeconds {
					s.call.Advance(untold)
					untold = 0
				}
			}
		}
		s.call.Advance(untold)
		space := (*blockSpace)(unsafe.Add(w.Scratch, array.Float64.Bytes(values)))
		for block := range s.blocks() {
			if err := w.Stopped(); err != nil {
				return err
			}
			s.finishBlock(space, located, allTotals, results, block)
		}
		return nil
	})
}

// cpuSums adds the windows of one result to its totals.
type cpuSums struct {
	*spectra
	totals totals
	own    span // the windows
}

// batchOfRuns returns the number of windows whose runs' sums addByRuns holds at once.
func (s *shape) batchOfRuns() int {
	return min(s.windows, run*int(smallBatch/s.partialBytes(s.tiles.count())))
}

// addByRuns suits few tiles: a thread takes a run of windows from samples to sums within its own cache.
func (s cpuSums) addByRuns(partials []float64) error {
	tiles, each := s.tiles.count(), s.tileValues()
	scratchValues, runSeconds := s.scratch+run*s.record.pitch(), run*s.windowSeconds()
	for windows := range s.own.Pieces(s.batchOfRuns()) {
		runs := array.CeilDiv(windows.Count, run)
		work := pipeline.Work{Chunks: runs, Seconds: float64(runs) * runSeconds, Scratch: array.Float64.Bytes(scratchValues)}
		err := s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
			some, scratch := windows.Piece(chunk, run), floatsOf(w, scratchValues)
			if err := s.fill(scratch[s.scratch:], some, scratch[:s.scratch], w.Stopped); err != nil {
				return err
			}
			for tile := range tiles {
				s.sumTile(partials[(tile*runs+chunk)*each:][:each], tile, scratch[s.scratch:], some.Count)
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
				s.fold(tile, partials[(tile*runs+i)*each:][:each], windows.First == s.own.First && i == 0)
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
func (s cpuSums) addByTiles(records []float64) error {
	const mostNeighbours = 16 // they share most of their bins, which are then in the cache
	tiles := span{Count: s.tiles.count()}
	neighbours := max(1, min(mostNeighbours, tiles.Count/(4*s.call.Threads())))
	for windows := range s.own.Pieces(s.batch()) {
		if err := s.fillInParallel(records, windows); err != nil {
			return err
		}
		seconds := float64(windows.Count) * s.productSeconds()
		work := pipeline.Work{Chunks: array.CeilDiv(tiles.Count, neighbours), Seconds: seconds, Scratch: s.partialBytes(1)}
		err := s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
			near, partial := tiles.Piece(chunk, neighbours), floatsOf(w, s.tileValues())
			for some := range windows.Pieces(run) {
				for tile := near.First; tile < near.End(); tile++ {
					s.addRun(partial, tile, records[(some.First-windows.First)*s.record.pitch():], some)
				}
			}
			s.call.Advance(seconds * float64(near.Count) / float64(tiles.Count))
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
	r, rows, cols := &s.record, side, side
	if s.tiles.symmetry == none || s.tiles.symmetry == exchanges { // the tiles are squares of the result
		rows, cols = s.Bins-top, s.Bins2-left
	}
	triples.Best().SumTile(partial, triples.Factors{
		X: records[r.x+top:], Y: records[r.y+left:], Z: records[r.z+top+left:],
		Width: r.width, Pitch: r.pitch(), Windows: windows,
	}, rows, cols)
}

// addRun adds a run of windows, whose records are given, to a tile's totals.
func (s cpuSums) addRun(partial []float64, tile int, records []float64, windows span) {
	if s.totals.unfolded {
		s.sumTile(s.totals.of(span{First: tile, Count: 1})[:len(partial)], tile, records, windows.Count)
		return
	}
	s.sumTile(partial, tile, records, windows.Count)
	s.fold(tile, partial, windows.First == s.own.First)
}

// fold adds a run's sums to a tile's totals. If the run opens the totals, it clears them first.
func (s cpuSums) fold(tile int, partial []float64, opens bool) {
	totals := s.totals.of(span{First: tile, Count: 1})
	if opens {
		clear(totals)
	}
	triples.Best().Fold(totals[:len(partial)], totals[len(partial):], partial)
}
