package bispectrum

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// phase is Executor.Each, or a stand-in for it.
type phase func(name string, count int, compute func(l *pipeline.Lane, chunk int) error) error

func (j *gpuJob) sum() error {
	if j.plan.groups() == 1 || j.plan.direct {
		return j.eachGroup(j.finish)
	}
	return j.finishOnHost(j.exec.Call, func(t totals) error {
		return j.eachGroup(func(each phase, tiles span) error {
			pieces := array.Row(t.of(tiles)).Cut(largeChunk)
			return each("fetching the totals, piece", pieces.Count, func(l *pipeline.Lane, chunk int) error {
				piece, offset := pieces.At(chunk)
				return l.Download(piece, j.plan.totals.On(l).From(offset))
			})
		})
	})
}

// eachGroup sums each group of tiles, and has deliver take the totals from the GPU.
func (j *gpuJob) eachGroup(deliver func(each phase, tiles span) error) error {
	sumGroup := func(each phase, group int) error {
		tiles := span{0, j.plan.allTiles}.piece(group, j.plan.groupTiles)
		for windows := range (span{0, j.windows}).pieces(j.plan.batch) {
			if err := j.addBatch(each, tiles, windows); err != nil {
				return err
			}
		}
		return deliver(each, tiles)
	}
	if j.plan.Lanes == 1 {
		return j.each("chunk", j.plan.groups(), func(l *pipeline.Lane, group int) error { return sumGroup(inTurn(l), group) })
	}
	err := j.start(j.plan.groups())
	for group := 0; group < j.plan.groups() && err == nil; group++ {
		err = sumGroup(j.exec.Each, group)
	}
	return err
}

// inTurn has one lane queue phases one behind another, with no wait between them.
func inTurn(l *pipeline.Lane) phase {
	return func(_ string, count int, compute func(*pipeline.Lane, int) error) (err error) {
		for chunk := 0; chunk < count && err == nil; chunk++ {
			err = compute(l, chunk)
		}
		return err
	}
}

func (j *gpuJob) addBatch(each phase, tiles, windows span) error {
	share := j.plan.laneWindows
	err := each("making spectra, piece", array.CeilDiv(windows.count, share), func(l *pipeline.Lane, chunk int) error {
		return j.fill(l, windows.piece(chunk, share), chunk*share)
	})
	if err != nil {
		return err
	}
	return each("summing a batch, step", 1, func(l *pipeline.Lane, _ int) error {
		for some := range windows.pieces(j.plan.runs * run) {
			if err := j.addRuns(l, tiles, some, j.recordsFrom(l, some.first-windows.first)); err != nil {
				return err
			}
			j.exec.Advance(j.share(some.count*j.Bins) * float64(tiles.count) / float64(j.plan.allTiles))
		}
		return nil
	})
}

// addRuns sums whole runs, or a part of one, and adds those that are complete to the totals.
func (j *gpuJob) addRuns(l *pipeline.Lane, tiles, windows span, records cuda.BispectrumRecords) error {
	const overhead = 8 // starting a block costs about as much as this many turns of its loop
	variant, runs, work := cuda.BispectrumSumMean, array.CeilDiv(windows.count, run), overhead+min(run, windows.count)
	if j.Output == Bicoherence {
		variant = cuda.BispectrumSumBicoherence
	}
	if j.plan.direct {
		work *= 4 // its reads are scattered
	}
	err := l.Launch(cuda.BispectrumSum{
		Variant: variant, Records: records, Windows: windows.count, Resumes: windows.first%run != 0,
		Tiles: j.describe(l, tiles), Partials: j.plan.partials.On(l),
	}, tiles.count*runs, float64(work))
	if err != nil || (windows.end()%run != 0 && windows.end() < j.windows) {
		return err
	}
	return l.Launch(cuda.BispectrumFold{
		Partials: j.plan.partials.On(l), Runs: runs, Tiles: tiles.count, Planes: j.planes(), Opens: windows.first < run,
		Totals: j.plan.totals.On(l),
	}, tiles.count*j.planes(), float64(overhead+runs))
}

func (j *gpuJob) describe(l *pipeline.Lane, tiles span) cuda.BispectrumTiles {
	return cuda.BispectrumTiles{
		Symmetry: j.tiles.symmetry, Nfft: j.NFFT, FirstBin: wrapped(j.FirstBin, j.NFFT), Bins: j.Bins,
		Starts: j.plan.starts.On(l), Rows: j.tiles.rows(), Direct: j.plan.direct, First: tiles.first, Count: tiles.count,
	}
}

// finish writes the part of the result that follows from a group's totals: its own squares, or else all.
func (j *gpuJob) finish(each phase, tiles span) error {
	return each("writing the result, piece", array.CeilDiv(j.Bins, j.plan.pieceRows), func(l *pipeline.Lane, chunk int) error {
		rows := span{0, j.Bins}.piece(chunk, j.plan.pieceRows)
		squares := tiles.count
		if !j.plan.direct {
			squares = j.squaresIn(rows.count)
		}
		out, _ := j.rowsOf(rows).Matrix()
		if !out.OnGPU() {
			out = l.Dense(j.plan.out.On(l), j.dtype, rows.count, j.Bins)
		}
		err := l.Launch(cuda.BispectrumFinish{
			Tiles: j.describe(l, tiles), Totals: j.plan.totals.On(l), Share: 1 / float64(j.windows), Top: rows.first,
			Rows: rows.count, Out: pipeline.Strided(out), DType: j.dtype,
		}, squares, 1)
		if err != nil || j.out.OnGPU() {
			return err
		}
		return l.Download(j.rowsOf(rows), j.plan.out.On(l))
	})
}
