package sorting

import (
	"math/rand/v2"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
)

const (
	// batchRows is how many rows a worker classifies at once: its working space stays in the first cache levels.
	batchRows = 1024
	// stripesPerThread leaves slack for a thread that starts late.
	stripesPerThread = 4
	// A stripe should give each bucket this many rows. Fewer, and threads share cache lines of the result, and the
	// counts are no longer small beside the data.
	leastRun = 256
)

// batch is a worker's space for batchRows rows.
type batch struct {
	ranks, places [batchRows]uint64
	buckets       [batchRows]uint32
}

// hostPartitioner cuts the line into stripes, each of which has its own run of places in each bucket.
type hostPartitioner struct {
	problem
	arena    pipeline.Arena
	from, to []radix.Column
	buckets  *radix.Buckets

	stripeRows int
	// cursors holds, for each stripe and bucket, first the count of rows and then the next place. Stripes are a pitch
	// apart, which keeps them in different pairs of cache lines.
	cursors []uint64
	pitch   int
}

// partitionOnHost is partition from the input of a problem of one line to its output, all in host memory.
func (p problem) partitionOnHost(call *pipeline.Call, sizes pieceSizes) ([]block, error) {
	if err := call.Touch(p.out.onHost()...); err != nil {
		return nil, err
	}
	h := &hostPartitioner{problem: p, arena: pipeline.Arena{Call: call}}
	defer h.arena.Release()
	for i := range p.in {
		h.from, h.to = append(h.from, p.in[i].elements()), append(h.to, p.out[i].elements())
	}
	return p.partition(call, h, sizes)
}

// sample has a fixed seed: the result of a sort does not depend on it, and so its time and its pieces are repeatable too.
func (h *hostPartitioner) sample(ranks []uint64) error {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range ranks {
		if i%16 == 0 && h.arena.Call.Stopped() != nil { // each key of a memory-mapped file can cost a read of the disk
			return h.arena.Call.Stopped()
		}
		h.order.Ranks(ranks[i:i+1], h.from[0].From(random.IntN(h.in.length())))
	}
	return nil
}

func (h *hostPartitioner) count(by splits) (counts []int, err error) {
	length, buckets := h.in.length(), len(by.starts)
	stripes := max(1, min(stripesPerThread*h.arena.Call.Threads(), length/(leastRun*buckets), length/(16*batchRows)))
	h.buckets, h.stripeRows, h.pitch = radix.NewBuckets(by.grid, by.starts), array.CeilDiv(length, stripes), array.RoundUp(buckets, 16)
	h.arena.Release()
	if h.cursors, err = pipeline.Allocate[uint64](&h.arena, array.CeilDiv(length, h.stripeRows)*h.pitch); err != nil {
		return nil, err
	}
	clear(h.cursors)
	if err := h.eachBatch(1.0/3, func(b *batch, _, rows int, counts []uint64) {
		if found := b.buckets[:rows]; radix.AllSame(found) {
			counts[found[0]] += uint64(rows)
		} else {
			radix.Count(counts, found)
		}
	}); err != nil {
		return nil, err
	}
	var next uint64
	for bucket := range buckets {
		first := next
		for at := bucket; at < len(h.cursors); at += h.pitch {
			h.cursors[at], next = next, next+h.cursors[at]
		}
		counts = append(counts, int(next-first))
	}
	return counts, nil
}

func (h *hostPartitioner) move() error {
	length := h.in.length()
	return h.eachBatch(2.0/3, func(b *batch, first, rows int, next []uint64) {
		found := b.buckets[:rows]
		if radix.AllSame(found) {
			place := min(int(next[found[0]]), length-rows) // bounded for the same reason as radix.Place
			next[found[0]] += uint64(rows)
			for i, from := range h.in {
				from.block(block{0, 1, first, rows}).copyTo(h.out[i].block(block{0, 1, place, rows}))
			}
			return
		}
		radix.Place(b.places[:], next, found, uint64(length-1))
		for i, from := range h.from {
			if from = from.From(first); !h.in[i].stored {
				from = radix.Dense(memoryOf(b.ranks[:]), from.Size)
				radix.Number(from, first, rows)
			}
			radix.Scatter(h.to[i], from, b.places[:rows])
		}
	})
}

// eachBatch finds the buckets of all rows, and hands them over batch by batch with their stripe's cursors.
func (h *hostPartitioner) eachBatch(progressOfRow float64, do func(b *batch, first, rows int, cursors []uint64)) error {
	const batchesAtOnce = 64 // between reports of progress, which take a lock
	call, length := h.arena.Call, h.in.length()
	work := pipeline.Work{Chunks: len(h.cursors) / h.pitch, Seconds: float64(length) * partitionSeconds / 2, Scratch: array.SizeOf[batch]()}
	return call.Parallel(work, func(w *pipeline.Worker, stripe int) error {
		b, cursors := (*batch)(w.Scratch), h.cursors[stripe*h.pitch:][:h.pitch]
		for done, first, end := 1, stripe*h.stripeRows, min((stripe+1)*h.stripeRows, length); first < end; done, first = done+1, first+batchRows {
			ranks := b.ranks[:min(batchRows, end-first)]
			h.order.Ranks(ranks, h.from[0].From(first))
			h.buckets.Find(b.buckets[:], ranks)
			do(b, first, len(ranks), cursors)
			if done%batchesAtOnce == 0 {
				call.Advance(progressOfRow * batchesAtOnce * batchRows)
				if err := w.Stopped(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
