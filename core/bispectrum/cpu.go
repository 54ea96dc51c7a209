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
	pieceRows := max(1, int(pieceBytes/s.dtype.Bytes(s.Bins2)))
	pieceValues := 2 * (pieceRows*s.Bins2 + triples.Step) // each row may spill into the next
	work := pipeline.Work{
		Chunks: chunks.count(), Seconds: s.cost().OnCPU(1),
		Scratch: array.Float64.Bytes(s.scratch + recordValues + pieceValues),
	}
	return s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		rows := chunks.all.Piece(chunk, chunks.rows)
		windows, scratch := s.windowsOf(rows), floatsOf(w, s.scratch+recordValues+pieceValues)
		records, values := scratch[s.scratch:], unsafe.Pointer(&scratch[s.scratch+recordValues])
		if err := s.fill(records, windows, scratch[:s.scratch], w.Stopped); err != nil {
			return err
		}
		defer s.call.Advance(s.share(rows.Count))
		for before, even := range s.rowsOf(rows).Matrices() {
			top := rows.First + before - windows.First*s.Bins
			for piece := range (span{Count: even.Rows}).Pieces(pieceRows) {
				multiplyRows(&s.shape, unsafe.Slice((*T)(values), pieceValues), records, span{First: top + piece.First, Count: piece.Count})
				array.Stream(even.Block(piece.First, 0, piece.Count, s.Bins2), array.Dense(values, s.dtype, piece.Count, s.Bins2))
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
	return p.out.Block(rows.First, 0, rows.Count, p.Bins2)
}

// multiplyRows writes rows of the stack of some records.
func multiplyRows[T triples.Float](s *shape, out []T, records []float64, rows span) {
	kernel, r, cols := triples.RowsOf[T](triples.Best()), &s.record, array.RoundUp(s.Bins2, triples.Step)
	re, j := records[rows.First/s.Bins*r.pitch():], rows.First%s.Bins
	for i := range rows.Count {
		if s.Output == Magnitude {
			kernel.Magnitudes(out[i*s.Bins2:][:cols], re[r.x+j], re[r.y:][:cols], re[r.z+j:][:cols])
		} else {
			im := re[r.width:]
			kernel.Products(out[2*i*s.Bins2:][:2*cols], re[r.x+j], im[r.x+j],
				re[r.y:][:cols], im[r.y:][:cols], re[r.z+j:][:cols], im[r.z+j:][:cols])
		}
		if j++; j == s.Bins {
			re, j = re[r.pitch():], 0
		}
	}
}
