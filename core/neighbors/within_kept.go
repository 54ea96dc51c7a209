package neighbors

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/host"
	"cuferry/core/pipeline"
)

const (
	// The first pass keeps up to manyKept bytes of neighbours. It keeps only fewKept if they can be found again quickly, and
	// no more than that in another kind of memory than the result's.
	manyKept, fewKept = array.GiB, 64 * array.MiB
	// The kept neighbours are stored in blocks whose size grows to largestKeptBlock.
	largestKeptBlock = 8 * array.MiB
	// Fewer neighbours than leastKeptOnGPU go through the host in less time than another plan takes to start.
	leastKeptOnGPU = 1 << 15
)

type keptPiece struct {
	piece
	distances, indices array.Matrix
}

// keptPieces is the neighbours that wait for the result to be allocated. Those that a GPU has found stay there if they
// can, so that they are copied only once, by all lanes, and straight to their places.
type keptPieces struct {
	call   *pipeline.Call
	site   *pipeline.Site
	dtype  array.DType
	space  array.Space // of the result
	budget array.Bytes

	onHost, onGPU         []keptPiece
	hostMemory            pipeline.Arena
	gpuMemory             *pipeline.GPUArena // nil if none may be taken
	hostBlocks, gpuBlocks blocks
}

// newKeptPieces takes no site for a search on the CPU.
func newKeptPieces(call *pipeline.Call, site *pipeline.Site, dtype array.DType, space array.Space) keptPieces {
	k := keptPieces{call: call, site: site, dtype: dtype, space: space, budget: manyKept, hostMemory: pipeline.Arena{Call: call}}
	if site != nil {
		k.gpuMemory = site.NewArena()
	}
	if space.OnGPU() && k.gpuMemory == nil {
		k.budget = fewKept
	}
	return k
}

func (k *keptPieces) drop() {
	if k.hostMemory.Release(); k.gpuMemory != nil {
		k.gpuMemory.Release()
	}
	k.onHost, k.onGPU, k.hostBlocks, k.gpuBlocks = nil, nil, blocks{}, blocks{}
}

// budgetIn returns the most bytes to keep in one kind of memory.
func (k *keptPieces) budgetIn(gpu bool) array.Bytes {
	if gpu == k.space.OnGPU() {
		return k.budget
	}
	return min(k.budget, fewKept)
}

// blocks hands out the memory of one block after another.
type blocks struct {
	last              unsafe.Pointer
	size, used, taken array.Bytes
}

// take returns nil if another block is needed, and that is beyond the budget or allocate returns nil.
func (b *blocks) take(size, budget array.Bytes, allocate func(array.Bytes) unsafe.Pointer) unsafe.Pointer {
	if b.used+size > b.size {
		block := max(size, min(b.taken, largestKeptBlock))
		if b.taken+block > budget {
			return nil
		}
		start := allocate(block)
		if start == nil {
			return nil
		}
		*b = blocks{last: start, size: block, taken: b.taken + block}
	}
	b.used += size
	return unsafe.Add(b.last, b.used-size)
}

func (k *keptPieces) takeOnHost(size array.Bytes) unsafe.Pointer {
	return k.hostBlocks.take(size, k.budgetIn(false), func(block array.Bytes) unsafe.Pointer {
		if host.CheckSize(k.hostBlocks.taken+2*block) != nil { // the result will need the same amount of memory again
			return nil
		}
		memory, _ := k.hostMemory.Matrix(array.Uint8, 1, int(block)) // after a failure, a second pass finds the neighbours
		return memory.Base
	})
}

func (k *keptPieces) takeOnGPU(size array.Bytes) unsafe.Pointer {
	return k.gpuBlocks.take(size, k.budgetIn(true), func(block array.Bytes) unsafe.Pointer {
		start, _ := k.gpuMemory.Take(block) // after a failure, the host keeps them
		return start
	})
}

// add allocates room for a piece. It returns false if the budget or the memory has no room left.
func (k *keptPieces) add(p piece) (kept keptPiece, ok bool) {
	runBytes, indexBytes := array.SizeOf[run]()*array.Bytes(len(p.runs)), array.Int64.Bytes(p.total)
	listBytes := indexBytes + array.RoundUp(k.dtype.Bytes(p.total), array.Int64.Size())
	var lists unsafe.Pointer
	// Once the host has a piece, it gets all later ones, so that its rows lie together.
	if k.gpuMemory != nil && len(k.onHost) == 0 && (len(k.onGPU) > 0 || p.total >= leastKeptOnGPU) {
		lists = k.takeOnGPU(listBytes)
	}
	onGPU, hostBytes := lists != nil, runBytes
	if !onGPU {
		hostBytes += listBytes
	}
	runs := k.takeOnHost(hostBytes)
	if runs == nil {
		return kept, false
	}
	if !onGPU {
		lists = unsafe.Add(runs, runBytes)
	}
	kept = keptPiece{p, array.Dense(unsafe.Add(lists, indexBytes), k.dtype, 1, p.total), array.Dense(lists, array.Int64, 1, p.total)}
	kept.runs = unsafe.Slice((*run)(runs), len(p.runs))
	if copy(kept.runs, p.runs); !onGPU {
		k.onHost = kept.appendParts(k.onHost)
		return kept, true
	}
	if kept.distances.Space, kept.indices.Space = k.gpuMemory.Space(), k.gpuMemory.Space(); k.space.OnGPU() {
		k.onGPU = append(k.onGPU, kept)
	} else {
		k.onGPU = kept.appendParts(k.onGPU)
	}
	return kept, true
}

// appendParts appends the piece in parts of whole runs, for threads to place side by side.
func (p keptPiece) appendParts(parts []keptPiece) []keptPiece {
	first, start, total := 0, 0, 0
	for i, r := range p.runs {
		if total += r.count; array.Int64.Bytes(total) >= sharedPiece/2 || i == len(p.runs)-1 {
			part := keptPiece{p.piece, p.distances.Block(0, start, 1, total), p.indices.Block(0, start, 1, total)}
			part.runs, part.total = p.runs[first:i+1], total
			parts, first, start, total = append(parts, part), i+1, start+total, 0
		}
	}
	return parts
}

// writeTo puts the pieces in their places in the result.
func (k *keptPieces) writeTo(w *writer) error {
	err := k.call.Touch(w.lists.neighbours()...)
	if err == nil && len(k.onGPU) > 0 {
		err = k.site.Run(func(limits pipeline.Limits) pipeline.Plan {
			return pipeline.Plan{Lanes: min(limits.Lanes, len(k.onGPU)), Run: func(exec *pipeline.Executor) error {
				return exec.Each("placing neighbours, piece", len(k.onGPU), func(l *pipeline.Lane, i int) error {
					return w.take(k.onGPU[i].piece, k.onGPU[i].copiedBy(l))
				})
			}}
		})
	}
	if err != nil {
		return err
	}
	work := pipeline.Work{Chunks: len(k.onHost), Seconds: 2 * float64(w.lists.Count) * wordSeconds}
	return k.call.Parallel(work, func(_ *pipeline.Worker, i int) error { return w.place(k.onHost[i]) })
}

func (p keptPiece) copiedBy(l *pipeline.Lane) fetch {
	return func(distances, indices array.Matrix) error {
		if err := l.Copy(distances, p.distances); err != nil {
			return err
		}
		return l.Copy(indices, p.indices)
	}
}
