package sorting

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
)

const cpuMethod = "radix"

func (p problem) onCPU(call *pipeline.Call) error {
	sizes := planCPU(p.rows)
	if p.rows <= sizes.most {
		call.Begin(cpuMethod, 1, 1)
		return p.deliver(call, false, func(result table) error {
			return p.sortOnCores(call, result, p.in, []span{{0, p.rows}})
		})
	}
	call.Begin(cpuMethod+partitioned, 0, 1)
	return p.deliver(call, true, func(result table) error {
		pieces, err := p.deal(call, result, sizes)
		if err != nil {
			return err
		}
		beginPieces(call, cpuMethod, pieces)
		return p.sortOnCores(call, result, result, pieces)
	})
}

const partitioned = ", partitioned"

// beginPieces goes on from dealing to counting progress in rows of the pieces.
func beginPieces(call *pipeline.Call, method string, pieces []span) {
	rows, _ := totals(pieces)
	total := float64(rows) / (1 - dealShare)
	call.Begin(method+partitioned, max(1, len(pieces)), total)
	call.Advance(total * dealShare)
}

// sortOnCores sorts each piece on one core, into the same rows of a table that may be the one it comes from.
func (p problem) sortOnCores(call *pipeline.Call, to, from table, pieces []span) error {
	rows, largest := totals(pieces)
	work := pipeline.Work{
		Chunks: len(pieces), Seconds: float64(rows) * sortSeconds, Scratch: array.Bytes(radix.SorterBytes(largest)),
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		piece := pieces[chunk]
		sorter := radix.NewSorter(w.Scratch, piece.rows)
		p.order.Ranks(sorter.Ranks, from[0].From(piece.first))
		order := sorter.Sort()
		for i, source := range from {
			if err := w.Stopped(); err != nil {
				return err
			}
			if to[i].stored() {
				// The copy is read in order, which brings it into the cache faster than gathering would.
				spare := radix.Dense(memoryOf(sorter.Ranks), source.Size)
				source.copyTo(spare, piece)
				radix.Gather(to[i].From(piece.first), spare.Base, order)
			}
		}
		call.Advance(float64(piece.rows))
		return nil
	})
}
