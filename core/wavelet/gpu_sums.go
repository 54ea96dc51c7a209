package wavelet

import (
	"cuferry/core/array"
	"cuferry/core/bispectrum"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

func (e *gpuEngine) width() int { return len(e.cells) * e.planes() }

// records returns a buffer of records from the index-th record on.
func (e *gpuEngine) records(l *pipeline.Lane, b pipeline.Buffer, index int) device.Buffer {
	return b.On(l).From(e.dtype.Real().Bytes(index * e.width()))
}

func (e *gpuEngine) bispectrum(r *run, targets []target) error {
	batches, elements := elementsOf(targets)
	e.waiting = append(e.waiting, func(l *pipeline.Lane) error {
		turn := 0
		for b := range r.batches(e.block, e.plan.sizes.items) {
			if err := e.sum(l, b, turn); err != nil {
				return err
			}
			e.exec.Advance(b.share * elements)
			turn = 1 - turn
		}
		return e.join(l, r)
	})
	return e.whileTouching(batches, func() error {
		for _, t := range targets {
			err := e.fill("the wavelet bispectrum", t.Batch, func(l *pipeline.Lane, to device.Buffer) error { return e.finish(l, r, t, to) })
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// sum adds a batch to its segments.
func (e *gpuEngine) sum(l *pipeline.Lane, b *batch, turn int) error {
	if len(e.cells) == 0 {
		return l.Stopped()
	}
	if err := e.sendBatch(l, b); err != nil {
		return err
	}
	factors, thirds := e.held.replace(e.part, b.items)
	if factors {
		if err := e.makeFactors(l, b.items); err != nil {
			return err
		}
	}
	direct, interpolated := cuda.WaveletSumDirect, cuda.WaveletSumInterpolated
	if e.Output == bispectrum.Bicoherence {
		direct, interpolated = cuda.WaveletSumDirectPowers, cuda.WaveletSumInterpolatedPowers
	}
	for _, s := range e.sections {
		if thirds {
			if err := e.makeRows(l, len(b.items), s.rows); err != nil {
				return err
			}
		}
		if err := e.sumDirect(l, b, direct, s.direct); err != nil {
			return err
		}
		if err := e.sumTiles(l, b, interpolated, s.interpolated); err != nil {
			return err
		}
	}
	var longest int32
	for i := range b.segmentsEach() {
		longest = max(longest, b.bounds[i+1]-b.bounds[i])
	}
	return l.Launch(cuda.WaveletFold{
		Type: e.dtype, Batch: b.argument(), Bounds: e.tables.bounds, Width: e.width(), Resumes: b.resumes,
		Stretches: e.plan.stretchSums.On(l), Carried: e.records(l, e.plan.excesses, turn), Left: e.records(l, e.plan.excesses, 1-turn),
		Segments: e.records(l, e.plan.segmentSums, b.firstSegment),
	}, array.CeilDiv(b.signals*b.segmentsEach()*e.width(), cuda.WaveletSumsThreads), float64(4+longest))
}

func (b *batch) argument() cuda.WaveletBatch {
	return cuda.WaveletBatch{Signals: b.signals, Items: b.itemsEach(), Stretches: len(b.stretches), Segments: b.segmentsEach()}
}

// sumDirect is sumTiles for cells whose third transform has a row of its own.
func (e *gpuEngine) sumDirect(l *pipeline.Lane, b *batch, variant cuda.WaveletSumVariant, tiles span) error {
	const fewCells = 16
	if tiles.Count != 1 || e.tiles[tiles.First].Cells > fewCells {
		return e.sumTiles(l, b, variant, tiles)
	}
	tile, few := e.tiles[tiles.First], cuda.WaveletFewProducts
	if e.Output == bispectrum.Bicoherence {
		few = cuda.WaveletFewPowers
	}
	return l.Launch(cuda.WaveletFew{
		Variant: few, Type: e.dtype, Tile: from[cuda.WaveletTile](e.tables.tiles, tiles.First),
		Cells: e.tables.cells, CellCount: len(e.cells), Slots: e.tables.tileSlots,
		Batch: b.argument(), Stretches: e.tables.stretches, Rows: e.plan.rowValues.On(l), SlotCount: e.slots,
		BlockLength: e.block, Samples: e.samples, Records: e.plan.stretchSums.On(l),
	}, array.CeilDiv(int(tile.Cells)*b.signals*len(b.stretches), cuda.WaveletSumsTileThreads), float64(stretch/8+min(e.Window, stretch)))
}

func (e *gpuEngine) sumTiles(l *pipeline.Lane, b *batch, variant cuda.WaveletSumVariant, tiles span) error {
	var most int32
	for _, tile := range e.tiles[tiles.First:tiles.End()] {
		most = max(most, tile.Cells)
	}
	return l.Launch(cuda.WaveletSum{
		Variant: variant, Type: e.dtype, Tiles: from[cuda.WaveletTile](e.tables.tiles, tiles.First), TileCount: tiles.Count,
		Cells: e.tables.cells, CellCount: len(e.cells), Slots: e.tables.tileSlots, Batch: b.argument(), Stretches: e.tables.stretches,
		Rows: e.plan.rowValues.On(l), SlotCount: e.slots, BlockLength: e.block, Samples: e.samples,
		Table: e.tables.lagrange.From(e.dtype.Real().Bytes(2 * e.mother.order)), Records: e.plan.stretchSums.On(l),
	}, tiles.Count*b.signals*len(b.stretches), float64((tileCells/4+int(most))*(stretch/8+min(e.Window, stretch))))
}

// join adds up segments to make windows, unless each window is a single segment. The records of the stretches are no longer
// needed, and are at least as many as the windows, so they take the later part of each sum.
func (e *gpuEngine) join(l *pipeline.Lane, r *run) error {
	if e.overlap == 1 {
		return nil
	}
	if err := send(l, e.plan.tables.run, tableOf(r.bounds, &e.tables.windows)); err != nil {
		return err
	}
	scans, pieces := 2*r.signals.Count*array.CeilDiv(len(r.bounds), e.overlap)*e.width(), e.scanPieces()
	return l.Launch(cuda.WaveletJoin{
		Type: e.dtype, Windows: e.tables.windows, WindowCount: len(r.bounds), Overlap: e.overlap, Signals: r.signals.Count,
		SegmentCount: len(r.segments), Width: e.width(), Pieces: pieces, Segments: e.plan.segmentSums.On(l),
		Before: e.plan.windowSums.On(l), After: e.plan.stretchSums.On(l),
	}, array.CeilDiv(scans*pieces, cuda.WaveletSumsThreads), float64(pieces+min(e.overlap, len(r.bounds))/pieces))
}

// scanPieces returns how many threads share each scan of the join, so that few cells still occupy the GPU. It decides the
// order of summation, and so depends only on the shape of one signal's result.
func (p *problem) scanPieces() int {
	// With more pieces than the most, neighbouring threads would no longer read whole sectors of memory.
	const most, leastTerms, enoughCells = 64, 16, 1 << 12
	return powerAbove(max(1, min(most, p.overlap/leastTerms, enoughCells/(len(p.f)*len(p.g)))))
}

func (e *gpuEngine) finish(l *pipeline.Lane, r *run, t target, to device.Buffer) error {
	records, rests := e.plan.segmentSums, pipeline.Buffer{}
	if e.overlap > 1 {
		records, rests = e.plan.windowSums, e.plan.stretchSums
	}
	peaks := func(factor int) device.Buffer { return e.peaksOf(l, e.channelOf[factor], r.signals.First) }
	return l.Launch(cuda.WaveletFinish{
		Type: e.dtype, Index: e.tables.index, Cells: e.tables.cells, CellCount: len(e.cells),
		Records: records.On(l), Rests: rests.On(l), XPeaks: peaks(0), YPeaks: peaks(1), ZPeaks: peaks(2), DType: t.DType, To: to,
		Out: cuda.WaveletOutput{
			Signals: r.signals.Count, Windows: r.windows.Count, Rows: t.rows, Cols: t.Cols, Down: t.down, Across: t.across,
			FirstStart: r.windows.First * e.Hop, Hop: e.Hop, Window: e.Window, Samples: e.samples,
			Magnitude: e.Output == bispectrum.Magnitude, Bicoherence: e.Output == bispectrum.Bicoherence,
		},
	}, array.CeilDiv(t.Rows*t.Cols, cuda.WaveletSumsThreads), 1)
}
