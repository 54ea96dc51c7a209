package sorting

import (
	"iter"
	"math"
	"math/bits"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
)

// thresholdSample lets about 1% of a line too many through at worst, and far fewer for a small k.
const thresholdSample = 1 << 14

// byThreshold is for long lines. The host's cores copy out the rows that reach a threshold, which a sample places just
// beyond the k-th. Only those candidates are sorted.
func (t topK) byThreshold(call *pipeline.Call, sort func(candidates problem) error) error {
	method := "threshold on the host, then "
	if !t.allOnHost() {
		method = "through the host, " + method
	}
	return eachLine(call, t.in.lines(), func(arena *pipeline.Arena, index int) (err error) {
		line := topK{problem{order: t.order, in: t.in.line(index), out: t.out.line(index)}, t.k}
		candidates := problem{order: t.order, earlier: method}
		if line.in[0], err = line.in[0].onHostIn(arena); err != nil {
			return err
		}
		if candidates.in, err = line.candidates(arena); err != nil {
			return err
		}
		if candidates.out, err = candidates.in.withScratch(arena, func(int) bool { return true }); err != nil {
			return err
		}
		err = sort(candidates)
		for i, to := range line.out {
			if to.stored && err == nil {
				err = candidates.out[i].block(block{0, 1, 0, t.k}).copyOut(call, to)
			}
		}
		return err
	})
}

// thresholds yields ever higher ranks from a sample of a line. The first is nearly always beyond the k-th row's, and the last
// always is.
func (t topK) thresholds(call *pipeline.Call, line column) (iter.Seq[uint64], error) {
	sample := make([]uint64, min(thresholdSample, 1+line.Cols/64))
	expected := float64(t.k) / float64(line.Cols) * float64(len(sample))
	return func(yield func(uint64) bool) {
		for place := int(expected + 3*math.Sqrt(expected) + 1); place < len(sample); place = 2*place + 4 {
			if !yield(radix.RankAt(sample, place)) {
				return
			}
		}
		yield(math.MaxUint64)
	}, sampleOnHost(call, sample, line, t.order)
}

// stripe is the batches of a line that one thread goes through, and how many of their rows are below a threshold and at it.
type stripe struct {
	batches      array.Span
	below, equal int
}

// filter finds the rows of the only line that reach a threshold.
type filter struct {
	topK
	keys      radix.Column
	arena     *pipeline.Arena
	threshold uint64
	stripes   []stripe
	// hits has for each batch a bit for each radix.MarkedMost rows, which is set if one of them does. The others are not
	// read again.
	hits []uint16
}

// candidates returns k rows or more of the only line, among them its first k, in the order in which they lie.
func (t topK) candidates(arena *pipeline.Arena) (_ table, err error) {
	call, length := arena.Call, t.in.length()
	thresholds, err := t.thresholds(call, t.in[0])
	if err != nil {
		return nil, err
	}
	f, batches := filter{topK: t, keys: t.in[0].elements(), arena: arena}, array.Span{Count: array.CeilDiv(length, batchRows)}
	if f.hits, err = pipeline.Allocate[uint16](arena, batches.Count); err != nil {
		return nil, err
	}
	for some := range batches.Pieces(max(leastStripe/batchRows, array.CeilDiv(batches.Count, stripesPerThread*call.Threads()))) {
		f.stripes = append(f.stripes, stripe{batches: some})
	}
	var below, equal int
	for f.threshold = range thresholds {
		if err := f.eachBatch(f.count); err != nil {
			return nil, err
		}
		below, equal = 0, 0
		for _, s := range f.stripes {
			below, equal = below+s.below, equal+s.equal
		}
		if below+equal >= t.k {
			break
		}
	}
	return f.admit(max(0, t.k-below))
}

func (f *filter) eachBatch(do func(b *batch, stripe, index int, rows array.Span)) error {
	line := array.Span{Count: f.in.length()}
	work := pipeline.Work{Chunks: len(f.stripes), Seconds: float64(line.Count) * copySeconds, Scratch: array.SizeOf[batch]()}
	return f.arena.Call.Parallel(work, func(w *pipeline.Worker, stripe int) (err error) {
		for index, end := f.stripes[stripe].batches.First, f.stripes[stripe].batches.End(); index < end && err == nil; index++ {
			if do((*batch)(w.Scratch), stripe, index, line.Piece(index, batchRows)); index%batchesAtOnce == 0 {
				err = w.Stopped()
			}
		}
		return err
	})
}

func (f *filter) count(b *batch, stripe, index int, rows array.Span) {
	s, keys, hits, below, reached := &f.stripes[stripe], f.keys.From(rows.First), uint16(0), 0, 0
	for at := 0; at < rows.Count; at += radix.MarkedMost {
		if at += f.order.Skip(keys.From(at), rows.Count-at, f.threshold); at == rows.Count {
			break
		}
		some := b.ranks[:min(radix.MarkedMost, rows.Count-at)]
		f.order.Ranks(some, keys.From(at))
		if marks := radix.AtMost(some, f.threshold); marks != 0 {
			hits |= 1 << (at / radix.MarkedMost)
			reached, below = reached+bits.OnesCount64(marks), below+bits.OnesCount64(radix.Below(some, f.threshold))
		}
	}
	if index == s.batches.First {
		s.below, s.equal = 0, 0
	}
	if f.hits[index] = hits; hits != 0 {
		s.below, s.equal = s.below+below, s.equal+reached-below
	}
}

// admit copies out the rows below the threshold, and the first so many that have it.
func (f *filter) admit(ties int) (table, error) {
	type cursor struct{ next, end, ties int }
	cursors, count := make([]cursor, len(f.stripes)), 0
	for i, s := range f.stripes {
		own := min(ties, s.equal)
		cursors[i] = cursor{count, count + s.below + own, own}
		count, ties = cursors[i].end, ties-own
	}
	shapes := make(table, len(f.in))
	for i, c := range f.in {
		shapes[i] = withoutMemory(c.DType, 1, count)
	}
	admitted, err := shapes.withScratch(f.arena, func(int) bool { return true })
	if err != nil {
		return nil, err
	}
	return admitted, f.eachBatch(func(b *batch, stripe, index int, rows array.Span) {
		c := &cursors[stripe]
		if f.hits[index] == 0 || c.next == c.end {
			return
		}
		list, listed, ties := b.places[:min(batchRows, c.end-c.next)], 0, c.ties
		for hits := f.hits[index]; hits != 0; hits &= hits - 1 {
			some, more := rows.Piece(bits.TrailingZeros16(hits), radix.MarkedMost), 0
			f.order.Ranks(b.ranks[:some.Count], f.keys.From(some.First))
			more, ties = radix.Admit(list[listed:], b.ranks[:some.Count], some.First, f.threshold, ties)
			listed += more
		}
		if listed > 0 {
			f.putRows(admitted, 0, c.next, list[:listed])
			c.next, c.ties = c.next+listed, ties
		}
	})
}
