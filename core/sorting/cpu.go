package sorting

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
)

const cpuMethod = "radix"

func (p problem) onCPU(call *pipeline.Call) error {
	if p.in.rows() == 0 {
		call.Begin(cpuMethod, 1, 1)
		return nil
	}
	sizes, partitioned := planCPU(p.in.lines(), p.in.length())
	arena := pipeline.Arena{Call: call}
	defer arena.Release()
	result, err := p.out.withScratch(&arena, func(i int) bool { return p.inPlace(i) || (partitioned && !p.out[i].stored) })
	if err != nil {
		return err
	}
	if partitioned {
		err = p.sortByPartition(call, cpuMethod, result,
			func(line problem) ([]block, error) { return line.partitionOnHost(call, sizes) },
			func(line problem, pieces pieces) error { return p.sortOnCores(call, line.out, line.out, pieces) })
	} else {
		groups := p.in.groups(cachedRows)
		call.Begin(cpuMethod, groups.count, float64(groups.rows))
		err = p.sortOnCores(call, result, p.in, groups)
	}
	if err != nil {
		return err
	}
	return call.Commit(p.overwrites(result)...)
}

// sortOnCores sorts each piece on one core, into the same rows of a table that may be the one it comes from.
func (p problem) sortOnCores(call *pipeline.Call, to, from table, pieces pieces) error {
	work := pipeline.Work{
		Chunks: pieces.count, Seconds: float64(pieces.rows) * sortSeconds, Scratch: array.Bytes(radix.SorterBytes(pieces.largest)),
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		piece := pieces.at(chunk)
		sorter, keys := radix.NewSorter(w.Scratch, piece.lines*piece.length), from[0].block(piece)
		if piece.lines > 1 { // the loops take one line, and a dense copy of several is like one
			dense := keys.over(memoryOf(sorter.Spare))
			keys.copyTo(dense)
			keys = dense
		}
		p.order.Ranks(sorter.Ranks, keys.elements())
		order := sorter.Sort(piece.length)
		for i := range from {
			if err := w.Stopped(); err != nil {
				return err
			}
			if !to[i].stored {
				continue
			}
			// The copy is read in order, which brings it into the cache faster than gathering would.
			target := to[i].block(piece)
			source := target.over(memoryOf(sorter.Ranks))
			from[i].block(piece).copyTo(source)
			if piece.lines == 1 {
				radix.Gather(target.elements(), source.Origin, order)
				continue
			}
			sorted := target.over(memoryOf(sorter.Spare))
			radix.Gather(sorted.elements(), source.Origin, order)
			sorted.copyTo(target)
		}
		call.Advance(float64(len(order)))
		return nil
	})
}
