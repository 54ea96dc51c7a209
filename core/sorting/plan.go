package sorting

import (
	"math"
	"slices"
	"sort"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

const (
	// cachedRows is a piece whose working space fits a core's second cache level.
	cachedRows = 1 << 14
	// mostCPUPieces bounds the places that dealing writes to at once, so that their cache lines stay in the cache.
	mostCPUPieces = 1 << 11
	// mostPieces bounds the sample and the lists of pieces, whatever the size of the job.
	mostPieces = 1 << 13
)

// planCPU returns the size of the pieces on the CPU. A piece that comes out large is only slower, so few samples do.
func planCPU(rows int) pieceSizes {
	usual := max(cachedRows, min(array.CeilDiv(rows, mostCPUPieces), 1<<20), array.CeilDiv(rows, mostPieces))
	return pieceSizes{usual: usual, most: 3 * usual, samples: 16}
}

// The constants of sort.cu.
const (
	digits                   = 256
	sweepThreads             = 384
	narrowItems, wideItems   = 21, 10
	countThreads, countItems = 512, 64
)

// tileRows returns the rows that one block of a sweep moves.
func tileRows(keySize array.Bytes) int {
	if keySize == 8 {
		return sweepThreads * wideItems
	}
	return sweepThreads * narrowItems
}

// layout places what a sort of some rows needs in one GPU buffer.
type layout struct {
	// columns holds the offsets of each column's two copies, between which the sweeps go to and fro.
	columns [][2]array.Bytes
	// totals, tickets and notes follow in that order, and are cleared together.
	totals, tickets, notes, end array.Bytes
}

func newLayout(sizes []array.Bytes, rows int) layout {
	const alignment = 256 // of a fresh allocation, at which a warp's reads take the fewest sectors
	var l layout
	tiles := array.CeilDiv(rows, tileRows(sizes[0]))
	padded := array.Bytes(tiles * tileRows(sizes[0])) // a sweep reads and writes whole tiles
	take := func(size array.Bytes) array.Bytes {
		start := l.end
		l.end += array.RoundUp(size, alignment)
		return start
	}
	for _, size := range sizes {
		l.columns = append(l.columns, [2]array.Bytes{take(size * padded), take(size * padded)})
	}
	l.totals = take(array.Uint64.Bytes(digits) * sizes[0])
	l.tickets = take(array.Uint32.Size() * sizes[0])
	l.notes = take(array.Uint64.Bytes(digits * tiles))
	return l
}

const (
	// Waking a lane costs about as long as it takes one to copy laneBytes.
	laneBytes = 128 * array.KiB
	// mostTransfer is small enough for the lanes to end together.
	mostTransfer = 8 * array.MiB
	// From lateValuesRows on, using the bus in both directions at once saves more than another phase costs.
	lateValuesRows = 1 << 22
	// Pieces below goodPieceRows spend their time on launches, so lanes are given up before it comes to that.
	// Above amplePieceRows they gain nothing.
	goodPieceRows, amplePieceRows = 1 << 18, 1 << 22
)

// gpuPlan is how a job uses the GPUs.
type gpuPlan struct {
	sizes []array.Bytes // of an element of each column
	lanes int
	// whole says that all rows are on one GPU at once, in a buffer that the lanes fill and empty together.
	// Otherwise each lane sorts pieces in a buffer of its own.
	whole bool
	// capacity is the rows that a buffer holds.
	capacity int
}

func planGPU(sizes []array.Bytes, rows int, limits pipeline.Limits) gpuPlan {
	fits := func(p gpuPlan) bool { return p.buffers().Bytes() <= limits.Memory }
	whole := gpuPlan{sizes: sizes, lanes: limits.Lanes, whole: true, capacity: rows}
	if limits.GPUs == 1 && (fits(whole) || rows <= tileRows(sizes[0])) {
		return whole
	}
	least := max(tileRows(sizes[0]), array.CeilDiv(2*rows, mostPieces))
	// Each lane should get a few pieces, so that the transfers of some hide the kernels of others.
	ample := max(least, min(max(rows/(2*limits.Lanes*limits.GPUs), goodPieceRows), amplePieceRows, rows))
	plan := gpuPlan{sizes: sizes}
	for plan.lanes = min(limits.Lanes, max(1, array.CeilDiv(2*rows, ample))); ; plan.lanes-- {
		spare := sort.Search(ample-least+1, func(more int) bool {
			return !fits(gpuPlan{sizes: sizes, lanes: plan.lanes, capacity: least + more})
		}) - 1
		plan.capacity = least + max(spare, 0)
		enough := spare >= 0 && (plan.lanes == 2 || plan.capacity >= min(goodPieceRows, ample))
		if enough || plan.lanes == 1 {
			return plan
		}
	}
}

func (p gpuPlan) buffers() pipeline.Plan {
	buffer := []array.Bytes{newLayout(p.sizes, p.capacity).end}
	if p.whole {
		return pipeline.Plan{Shared: buffer, Lanes: p.lanes}
	}
	return pipeline.Plan{PerLane: buffer, Lanes: p.lanes}
}

// pieceSizes leaves room for a piece to come out half as large again as was meant: over five standard deviations.
func (p gpuPlan) pieceSizes() pieceSizes {
	return pieceSizes{usual: p.capacity * 2 / 3, most: p.capacity, samples: 128}
}

// transferRows returns the rows that a lane moves at a time when the whole is on one GPU.
func (p gpuPlan) transferRows() int {
	var bytes array.Bytes
	for _, size := range p.sizes {
		bytes += size * array.Bytes(p.capacity)
	}
	// Their wakes add up and their copies overlap, so the square root is the best number of lanes.
	lanes := min(p.lanes, max(1, int(math.Sqrt(float64(bytes/laneBytes)))))
	return min(array.RoundUp(array.CeilDiv(p.capacity, lanes), digits), int(mostTransfer/slices.Max(p.sizes)))
}

// allowsLateValues reports whether the rows' numbers can be sorted in place of the values, and the values then fit
// in the spare copy of the keys.
func (p gpuPlan) allowsLateValues() bool {
	return len(p.sizes) == 2 && p.sizes[0] >= 4 && p.sizes[1] == 4 && p.capacity >= lateValuesRows &&
		int64(p.capacity) <= math.MaxUint32
}
