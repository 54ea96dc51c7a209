package convolution

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

const (
	// THREADS, OWN and OUTPUTS in convolution_direct.cu.
	sumThreads, ownOutputs = 128, 7
	gpuHop                 = sumThreads * ownOutputs
	// longestRun is the most taps for one block: few enough for the weakest card to end it within 2 ms.
	longestRun = 144 * ownOutputs
	// TILE_LEVELS and THREADS in fft.cuh, and the most levels of any pass but the last.
	tileLevels, tileThreads, columnLevels = 11, 256, 8
	tileLength                            = 1 << tileLevels
	// mostGPULength keeps indices within the kernels' 32 bits.
	mostGPULength = 1 << 27

	// A chunk's samples or outputs are between these sizes where they can be: enough to hide the cost of its driver
	// calls, and few enough for uploads and downloads to overlap from early on.
	leastChunk, mostChunk = 512 * array.KiB, 4 * array.MiB
	// enoughMemory is what the lanes get at most, unless that makes them few; more would gain no speed.
	enoughMemory = 384 * array.MiB
	// fewLanes is too few to copy at the speed of the bus.
	fewLanes = 8
	// pinnedLanes keep both directions of the bus busy when there is nothing to copy. More only contend.
	pinnedLanes = 4
)

// The buffers that exist once on each GPU.
const (
	sharedSeen = iota
	sharedRoots
	sharedFilter   // if it is resident
	sharedSpectrum // of a resident filter
	sharedCount
)

// The buffers of a chunk.
const (
	chunkSignal   = iota
	chunkFilter   // a slab, if it is not resident
	chunkSpectrum // of that slab
	chunkWork     // spectra between passes, or the sums of each run
	chunkSum      // over the slabs so far
	chunkOut
	chunkCount
)

// gpuPlan is how a scheme is carried out. Nothing that it adds changes the result's bits.
type gpuPlan struct {
	shape
	scheme scheme
	tiles  tiling
	// slab is the taps that are on the GPU at once, a multiple of the scheme's part.
	slab  int
	lanes int
	// together says that the chunks are so large that all lanes share the copying of each, one after another.
	together bool
}

// gpuScheme returns the fastest scheme whose smallest plan fits the memory.
func (s shape) gpuScheme(memory array.Bytes) scheme {
	run := array.RoundUp(array.CeilDiv(s.taps, array.CeilDiv(s.taps, longestRun)), ownOutputs)
	return s.cheapest(s.directScheme(gpuHop, run), tileLength, mostGPULength, func(c scheme) float64 {
		if s.gpuPlan(c, 1, 1).buffers().Bytes() > memory {
			return math.Inf(1)
		}
		// What copying and driver calls cost, as the instructions that a middling card would do meanwhile.
		const perSample, perStep = 30, 1e7
		price := s.gpuInstructions(c)
		if c.length > 0 && c.parts(s) > 1 {
			price += c.steps(s) * (float64(2*c.window)*perSample + perStep/float64(s.rows))
		}
		return price
	})
}

// passes returns the levels of each pass of a transform.
func (c scheme) passes() (levels []int) {
	left := c.levels() - tileLevels
	for count := array.CeilDiv(left, columnLevels); count > 0; count-- {
		levels = append(levels, left/count)
		left -= left / count
	}
	return append(levels, tileLevels)
}

// gpuInstructions estimates a scheme's float64 instructions, counting memory traffic as those it delays.
func (s shape) gpuInstructions(c scheme) float64 {
	if c.length == 0 {
		return s.products(gpuHop) + 8*float64(s.rows*s.outputs)
	}
	const perLevel, perPass = 4.5, 12
	passes := 1 + array.CeilDiv(c.levels()-tileLevels, columnLevels)
	transforms := c.steps(s) + float64(s.rows*c.blocks(s)) + 1
	if c.parts(s) > 1 {
		transforms += c.steps(s) / float64(s.rows)
	}
	return transforms * float64(c.length) * (perLevel*float64(c.levels()) + perPass*float64(passes))
}

// gpuPlan returns the plan with one lane, and at most that many blocks in a chunk and parts in a slab.
func (s shape) gpuPlan(c scheme, blocks, parts int) gpuPlan {
	if c.length > 0 {
		// Which parts a block meets must not depend on its neighbours, since even idle ones add rounding errors.
		if parts = 1; c.parts(s) > 1 && c.blocks(s) > 1 {
			blocks = 1
		}
	}
	tiles := c.tiles(s, blocks).following(s, c.hop)
	if narrow := array.RoundUp(s.samples, c.hop); c.length == 0 && 2*narrow < s.taps {
		// Short signals meet little of the filter at a time, and a narrow tile skips the rest.
		tiles.tileCols = min(tiles.tileCols, narrow)
		tiles.tileRows = min(s.rows, blocks/array.CeilDiv(tiles.tileCols, c.hop))
		parts = min(parts, array.CeilDiv(2*narrow, c.part))
	}
	return gpuPlan{shape: s, scheme: c, tiles: tiles, slab: min(parts*c.part, c.section), lanes: 1}
}

func planGPU(s shape, limits pipeline.Limits) gpuPlan {
	if limits.Pinned {
		limits.Lanes = min(limits.Lanes, pinnedLanes)
	}
	c := s.gpuScheme(limits.Memory)
	blocks, parts := s.idealChunk(c, limits.Lanes*limits.GPUs)
	plan := s.gpuPlan(c, blocks, parts)
	wanted := func() int { return min(limits.Lanes, plan.tiles.count()) }
	for plan.lanesWithin(limits.Memory) < min(wanted(), 2) && blocks*parts > 1 {
		if blocks > parts {
			blocks /= 2
		} else {
			parts /= 2
		}
		plan = s.gpuPlan(c, blocks, parts)
	}
	plan.lanes = max(1, min(wanted(), plan.lanesWithin(limits.Memory)))
	sizes := plan.chunkSizes()
	copied := max(sizes[chunkSignal], sizes[chunkOut])
	if plan.lanes < min(fewLanes, limits.Lanes) && (copied > mostChunk || (plan.lanes == 1 && copied >= mostChunk/2)) {
		plan.lanes, plan.together = limits.Lanes, true
	}
	return plan
}

// idealChunk returns the blocks of a chunk and the parts of a slab where memory is no object.
func (s shape) idealChunk(c scheme, lanes int) (blocks, parts int) {
	const mostSums, mostRuns = 1 << 21, 1024
	size, outputs := max(s.signal.Size(), s.out.Size(), 4), min(c.hop, s.outputs)
	samples := outputs
	if c.blocks(s) == 1 {
		samples = max(outputs, min(s.samples, c.section), c.window/4)
	}
	all := array.Bytes(min(float64(size)*float64(s.rows*c.blocks(s))*float64(samples), math.MaxInt64/2))
	// Leaving out the overlap keeps an upload within whole staging slots.
	blocks = max(1, (int(min(max(all/array.Bytes(lanes), leastChunk), mostChunk)/size)-min(s.taps, c.part))/samples)
	if c.length > 0 {
		return max(1, min(blocks, mostSums/c.length)), 1
	}
	outputs *= min(blocks, s.rows*c.blocks(s))
	return blocks, max(1, min(mostSums/outputs, mostRuns))
}

func (p gpuPlan) resident() bool { return p.slab >= p.taps }

// span returns the samples that a row of a tile needs for that many taps, and how many precede its first output's.
func (p gpuPlan) span(cols, taps int) (samples, lead int) {
	if c := p.scheme; c.length > 0 {
		return (array.CeilDiv(cols, c.hop)-1)*c.hop + c.window, c.lead
	}
	return cols + taps - 1, taps - 1
}

func (p gpuPlan) chunkSizes() (sizes [chunkCount]array.Bytes) {
	c, rows, cols, taps := p.scheme, p.tiles.tileRows, p.tiles.tileCols, min(p.slab, p.taps)
	samples, _ := p.span(cols, taps)
	sizes[chunkSignal], sizes[chunkOut] = p.signal.Bytes(rows*min(samples, p.samples)), p.out.Bytes(rows*cols)
	if p.tiles.sections > 1 {
		sizes[chunkOut] = p.wide().Bytes(rows * cols)
	}
	sums := p.wide().Bytes(rows * cols)
	if c.length > 0 {
		sums = array.Complex128.Bytes(rows * array.CeilDiv(cols, c.hop) * c.length)
	}
	if c.length > tileLength || (c.length == 0 && p.taps > c.part) {
		sizes[chunkWork] = sums * array.Bytes(array.CeilDiv(taps, c.part))
	}
	if !p.resident() {
		sizes[chunkFilter], sizes[chunkSpectrum] = p.filter.Bytes(taps), array.Complex128.Bytes(c.length)
		sizes[chunkSum] = sums
	}
	return sizes
}

func (p gpuPlan) buffers() pipeline.Plan {
	shared, chunk := make([]array.Bytes, sharedCount), p.chunkSizes()
	shared[sharedSeen] = array.Uint32.Bytes(seenWords)
	if p.scheme.length > 0 {
		shared[sharedRoots] = array.Complex128.Bytes(tileLength / 2)
	}
	if p.resident() {
		shared[sharedFilter], shared[sharedSpectrum] = p.filter.Bytes(p.taps), array.Complex128.Bytes(p.scheme.length)
	}
	if p.together {
		return pipeline.Plan{Shared: append(shared, chunk[:]...), Lanes: p.lanes}
	}
	return pipeline.Plan{Shared: shared, PerLane: chunk[:], Lanes: p.lanes}
}

// lanesWithin returns how many lanes of their own fit the memory.
func (p gpuPlan) lanesWithin(memory array.Bytes) int {
	plan := p.buffers()
	plan.Lanes = 0
	shared := plan.Bytes()
	plan.Lanes = 1
	each := plan.Bytes() - shared
	return int(min(memory-shared, max(enoughMemory, fewLanes*each)) / each)
}
