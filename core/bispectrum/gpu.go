package bispectrum

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

const (
	module = cuda.Module("bispectrum")
	// THREADS and OWN * THREADS in bispectrum.cu.
	blockThreads, blockValues = 256, 2048
)

// factorArgs returns the kernels' first parameters, for the records from one window on.
func (r record) factorArgs(records device.Buffer, window int) []pipeline.Arg {
	at := func(offset int) pipeline.Arg {
		return pipeline.Ptr(records.From(array.Float64.Bytes(window*r.pitch() + offset)))
	}
	return []pipeline.Arg{at(r.x), at(r.y), at(r.z), pipeline.Int(r.width), pipeline.Int(r.pitch())}
}

func (p *problem) stackOnGPU(limits pipeline.Limits) pipeline.Plan {
	plan := p.planStack(limits)
	plan.Run = func(exec *pipeline.Executor) error {
		exec.Begin(p.method("GPU"), plan.chunks.count(), p.seconds())
		return p.withSpectra(exec.Call, func(s *spectra) error {
			return exec.Each("chunk", plan.chunks.count(), func(l *pipeline.Lane, chunk int) error {
				return s.stackChunk(l, plan.chunks.all.piece(chunk, plan.chunks.rows), plan.pieceRows)
			})
		})
	}
	return plan.Plan
}

// stackChunk makes its spectra on the lane's own thread, while other lanes keep the bus busy.
func (s *spectra) stackChunk(l *pipeline.Lane, rows span, pieceRows int) error {
	own, windows := pipeline.Arena{Call: s.call}, s.windowsOf(rows)
	defer own.Release()
	scratch, err := pipeline.Allocate[float64](&own, s.scratch+windows.count*s.record.pitch())
	if err != nil {
		return err
	}
	if err := s.fill(scratch[s.scratch:], windows, scratch[:s.scratch], l.Stopped); err != nil {
		return err
	}
	if err := l.Upload(l.Own[ownSpectra], array.Row(scratch[s.scratch:])); err != nil {
		return err
	}
	for piece := range rows.pieces(pieceRows) {
		values := piece.count * s.Bins
		err := l.LaunchGrid(pipeline.Grid{
			Module: module, Kernel: "bispectrum_stack_" + s.dtype.String(),
			Blocks: array.CeilDiv(values, blockValues), Threads: blockThreads, BlockWork: 1,
			Args: append(s.record.factorArgs(l.Own[ownSpectra], piece.first/s.Bins-windows.first),
				pipeline.Int(s.Bins), pipeline.Int(piece.first%s.Bins), pipeline.Int(values), pipeline.Ptr(l.Own[ownOut])),
		})
		if err != nil {
			return err
		}
		err = s.out.eachPart(piece, func(part array.Matrix, before int) error {
			return l.Download(part, l.Own[ownOut].From(s.dtype.Bytes(before*s.Bins)))
		})
		if err != nil {
			return err
		}
		s.call.Advance(s.share(piece.count))
	}
	return nil
}

func (p *problem) sumOnGPU(limits pipeline.Limits) pipeline.Plan {
	plan := p.planSums(limits)
	plan.Run = func(exec *pipeline.Executor) error {
		chunks := array.CeilDiv(p.tiles.count(), plan.tiles) * array.CeilDiv(p.windows, plan.batch)
		exec.Begin(p.method("GPU"), chunks, p.seconds())
		return p.withSums(exec.Call, func(s *sums) error { return s.addOnGPUs(exec, plan) })
	}
	return plan.Plan
}

func (s *sums) addOnGPUs(exec *pipeline.Executor, plan sumPlan) error {
	if err := exec.Broadcast("the list of tiles", pipeline.SharedAt(sharedStarts), array.Raw(s.tiles.starts[:s.tiles.rows()])); err != nil {
		return err
	}
	tiles := span{0, s.tiles.count()}
	return s.eachBatch(plan.batch, func(records []float64, windows span) error {
		// These pieces are smaller than Broadcast's, so that a small batch too is copied by many lanes.
		pieces := array.Row(records).Cut(pipeline.RoomyBuffer / 2)
		err := exec.EachOnEveryGPU("sending spectra, piece", pieces.Count, func(l *pipeline.Lane, chunk int) error {
			piece, offset := pieces.At(chunk)
			return l.Upload(l.Shared[sharedSpectra].From(offset), piece)
		})
		if err != nil {
			return err
		}
		return exec.Each("chunk", array.CeilDiv(tiles.count, plan.tiles), func(l *pipeline.Lane, chunk int) error {
			return s.sumChunk(l, plan, tiles.piece(chunk, plan.tiles), windows)
		})
	})
}

// sumChunk adds the batch that is on the GPU to the totals of some tiles.
func (s *sums) sumChunk(l *pipeline.Lane, plan sumPlan, tiles, windows span) error {
	totals, partials := array.Row(s.totalsOf(tiles)), pipeline.Ptr(l.Own[ownPartials])
	if windows.first > 0 {
		if err := l.Upload(l.Own[ownTotals], totals); err != nil {
			return err
		}
	}
	const overhead = 8 // starting a block costs about as much as this many turns of its loop
	for some := range (span{0, windows.count}).pieces(plan.runs * plan.run) {
		runs := array.CeilDiv(some.count, plan.run)
		err := l.LaunchGrid(pipeline.Grid{
			Module: module, Kernel: "bispectrum_sum_" + s.Output.String(),
			Blocks: tiles.count * runs, Threads: plane, BlockWork: float64(overhead + min(plan.run, some.count)),
			Args: append(s.record.factorArgs(l.Shared[sharedSpectra], some.first),
				pipeline.Int(some.count), pipeline.Int(plan.run), pipeline.Ptr(l.Shared[sharedStarts]),
				pipeline.Int(s.tiles.rows()), pipeline.Int(tiles.first), pipeline.Int(tiles.count), partials),
		})
		if err != nil {
			return err
		}
		err = l.LaunchGrid(pipeline.Grid{
			Module: module, Kernel: "bispectrum_fold",
			Blocks: tiles.count * s.planes(), Threads: plane, BlockWork: float64(overhead + runs),
			Args: []pipeline.Arg{
				partials, pipeline.Int(runs), pipeline.Int(tiles.count), pipeline.Int(s.planes()),
				pipeline.Bool(windows.first+some.first == 0), pipeline.Ptr(l.Own[ownTotals]),
			},
		})
		if err != nil {
			return err
		}
	}
	defer s.call.Advance(float64(windows.count) * s.productSeconds() * float64(tiles.count) / float64(s.tiles.count()))
	return l.Download(totals, l.Own[ownTotals])
}
