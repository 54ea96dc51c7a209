package custom

import (
	"slices"
	"sort"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

const (
	// A chunk of usualChunk bytes hides the waits between its steps. It grows, up to largestChunk, towards
	// fillingThreads, which keep the largest GPUs busy.
	usualChunk, largestChunk = 8 * array.MiB, 24 * array.MiB
	fillingThreads           = 1 << 18
	// Fewer lanes are better than chunks below this.
	smallChunk = 16 * array.KiB
	// Guards come in multiples of alignment, which keeps the items as aligned as CUDA's own allocations.
	alignment, largestGuard = array.Bytes(256), 32 * array.KiB
)

// trialEnds are the ends of the first chunks. They run before all others, and are so short that the usual
// mistakes land in a guard rather than far away; adding `first` to an index shows in the second.
var trialEnds = [...]int{1, 8}

// shape is all that a plan depends on.
type shape struct {
	items   int
	whole   []array.Bytes // the size of each argument that is whole, else 0
	item    []array.Bytes // the size of an item of each argument that is split, else 0
	options Options
}

// gpuPlan cuts the items into chunks. Every lane has a buffer for each split argument, which holds a guard, a
// chunk, and a guard with room for at least one more item.
type gpuPlan struct {
	shape
	chunkItems, lanes int
}

func planGPU(s shape, limits pipeline.Limits) gpuPlan {
	var itemBytes array.Bytes
	for _, bytes := range s.item {
		itemBytes += bytes
	}
	within := func(bytes array.Bytes) int { return max(1, int(bytes/max(itemBytes, 1))) }
	filling := fillingThreads
	if s.options.BlockPerItem {
		filling /= s.block()
	}
	share := array.CeilDiv(s.items, limits.Lanes*limits.GPUs)
	wanted := min(max(filling, min(within(usualChunk), share)), within(largestChunk), max(s.items, 1))
	if s.options.MaxItems > 0 {
		wanted = min(wanted, s.options.MaxItems)
	}
	fits := func(items, lanes int) bool { return gpuPlan{s, items, lanes}.buffers().Bytes() <= limits.Memory }

	p := gpuPlan{s, wanted, limits.Lanes}
	for p.lanes > 1 && !fits(min(wanted, within(smallChunk)), p.lanes) {
		p.lanes--
	}
	p.chunkItems = max(1, sort.Search(wanted, func(fewer int) bool { return !fits(fewer+1, p.lanes) }))
	p.lanes = max(1, min(p.lanes, array.CeilDiv(p.chunks()-p.trials(), limits.GPUs)))
	return p
}

// block is the most threads that a block will have.
func (s shape) block() int {
	if s.options.Block == 0 {
		return defaultBlock
	}
	return s.options.Block
}

// guard is the size of an argument's guards: where that is affordable, all that a kernel with no test of its
// bound would write.
func (s shape) guard(argument int) array.Bytes {
	if s.item[argument] == 0 {
		return 0
	}
	return min(array.RoundUp(min(s.item[argument], largestGuard)*array.Bytes(s.block()), alignment), largestGuard)
}

func (p gpuPlan) buffers() pipeline.Plan {
	plan := pipeline.Plan{Shared: slices.Clone(p.whole), Lanes: p.lanes}
	for i, item := range p.item {
		plan.PerLane = append(plan.PerLane, p.guard(i)+item*array.Bytes(p.chunkItems)+max(p.guard(i), item))
	}
	return plan
}

// start returns a chunk's first item; for the chunk after the last, the number of items.
func (p gpuPlan) start(chunk int) (first int) {
	for _, end := range trialEnds[:min(chunk, len(trialEnds))] {
		first = min(end, first+p.chunkItems)
	}
	return min(first+max(0, chunk-len(trialEnds))*p.chunkItems, p.items)
}

func (p gpuPlan) trials() (count int) {
	for count < len(trialEnds) && p.start(count) < p.items {
		count++
	}
	return count
}

func (p gpuPlan) chunks() int {
	return p.trials() + array.CeilDiv(p.items-p.start(len(trialEnds)), p.chunkItems)
}
