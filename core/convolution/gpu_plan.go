package convolution

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/fft"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

const (
	ownOutputs, gpuHop = cuda.ConvolutionDirectOwn, cuda.ConvolutionDirectOutputs
	// longestRun is the most taps for one block: few enough for the weakest card to end it within 2 ms.
	longestRun = 144 * ownOutputs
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

	// mostResidentChunk is the values of a chunk that does not cross the bus. It keeps indices within 32 bits.
	mostResidentChunk = 1 << 27
	// residentChunks is how many such chunks are worth a further lane, which costs two more waits.
	residentChunks = 16
)

// gpuBuffers are a plan's. That of an input or of the result is empty if kernels take the array in place.
type gpuBuffers struct {
	summary pipeline.Buffer // a Seen for each input, or the Magnitudes of one
	roots   fft.Roots
	// filter is a slab. With its spectrum it belongs to the GPU if it is kept, and otherwise to a chunk, as the rest do.
	filter, spectrum pipeline.Buffer
	signal, out      pipeline.Buffer
	work             pipeline.Buffer // spectra between passes, or the sums of each run
	sum              pipeline.Buffer // over the slabs so far
	totals, signs    pipeline.Buffer // over the sections and terms so far
}

// gpuPlan is how a scheme is carried out. Nothing that it adds changes the result's bits.
type gpuPlan struct {
	shape
	scheme scheme
	tiles  tiling
	// slab is the taps that are on the GPU at once, a multiple of the scheme's part.
	slab        int
	lanes, gpus int
	// together says that the chunks are so large that all lanes share the copying of each, one after another.
	together bool
}

// gpuScheme returns the fastest scheme whose smallest plan fits the memory.
func (s shape) gpuScheme(memory array.Bytes) scheme {
	s.place = place{resident: true} // the one that needs the most memory, since the place must not change the bits
	run := array.RoundUp(array.CeilDiv(s.taps, array.CeilDiv(s.taps, longestRun)), ownOutputs)
	return s.cheapest(s.directScheme(gpuHop, run), cuda.FFTTile, mostGPULength, func(c scheme) float64 {
		if memory < math.MaxInt64 && s.gpuPlan(c, 1, 1).bytes(1) > memory {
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

// gpuInstructions estimates a scheme's float64 instructions, counting memory traffic as those it delays.
func (s shape) gpuInstructions(c scheme) float64 {
	if c.length == 0 {
		return s.products(gpuHop) + 8*float64(s.rows*s.outputs)
	}
	const perLevel, perPass = 4.5, 12
	passes := len(fft.Passes(c.levels()))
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
	if s.addsUp(c) {
		tiles.sections = 1
	}
	return gpuPlan{shape: s, scheme: c, tiles: tiles, slab: min(parts*c.part, c.section), lanes: 1}
}

func planGPU(s shape, limits pipeline.Limits) gpuPlan {
	if limits.Pinned {
		limits.Lanes = min(limits.Lanes, pinnedLanes)
	}
	c := s.gpuScheme(limits.Memory)
	blocks, parts := s.idealChunk(c, limits)
	plan := s.gpuPlan(c, blocks, parts)
	wanted := func() int {
		if limits.Resident {
			return min(limits.Lanes, array.CeilDiv(plan.tiles.count(), residentChunks))
		}
		return min(limits.Lanes, plan.tiles.count())
	}
	tooLarge := func() bool {
		if limits.Resident {
			return plan.bytes(1) > min(limits.Memory, plan.bytes(0)+enoughMemory)
		}
		return plan.lanesWithin(limits.Memory) < min(wanted(), 2)
	}
	for tooLarge() && blocks*parts > 1 {
		if blocks > parts {
			blocks /= 2
		} else {
			parts /= 2
		}
		plan = s.gpuPlan(c, blocks, parts)
	}
	plan.lanes, plan.gpus = max(1, min(wanted(), plan.lanesWithin(limits.Memory))), limits.GPUs
	_, b := plan.buffers()
	copied := max(b.signal.Size, b.out.Size)
	few := !limits.Resident && plan.lanes < min(fewLanes, limits.Lanes)
	if few && (copied > mostChunk || (plan.lanes == 1 && copied >= mostChunk/2)) {
		plan.lanes, plan.together = limits.Lanes, true
	}
	return plan
}

// idealChunk returns the blocks of a chunk and the parts of a slab where memory is no object.
func (s shape) idealChunk(c scheme, limits pipeline.Limits) (blocks, parts int) {
	const mostSums, mostRuns = 1 << 21, 1024
	size, outputs := max(s.signal.Size(), s.out.Size(), 4), min(c.hop, s.outputs)
	samples := outputs
	if c.blocks(s) == 1 {
		samples = max(outputs, min(s.samples, c.section), c.window/4)
	}
	all := array.Bytes(min(float64(size)*float64(s.rows*c.blocks(s))*float64(samples), math.MaxInt64/2))
	values, spectra := int(min(max(all/array.Bytes(limits.Lanes*limits.GPUs), leastChunk), mostChunk)/size), mostSums
	if limits.Resident {
		values, spectra = mostResidentChunk, mostResidentChunk
	}
	// Leaving out the overlap keeps an upload within whole staging slots.
	blocks = max(1, (values-min(s.taps, c.part))/samples)
	if limits.Resident {
		blocks = min(blocks, s.rows*c.blocks(s))
	}
	if c.length > 0 {
		return max(1, min(blocks, spectra/c.length)), 1
	}
	outputs *= min(blocks, s.rows*c.blocks(s))
	return blocks, max(1, min(mostSums/outputs, mostRuns))
}

// addsUp reports whether a tile is the total of several convolutions, which the GPU adds up itself.
func (s shape) addsUp(c scheme) bool { return s.marks.any() || (s.resident && c.sections(s) > 1) }

// keepsFilter reports whether the filter is made ready once, for all chunks.
func (p gpuPlan) keepsFilter() bool { return p.slab >= p.taps && !p.marks.any() }

// span returns the samples that a row of a tile needs for that many taps, and how many precede its first output's.
func (p gpuPlan) span(cols, taps int) (samples, lead int) {
	if c := p.scheme; c.length > 0 {
		return (array.CeilDiv(cols, c.hop)-1)*c.hop + c.window, c.lead
	}
	return cols + taps - 1, taps - 1
}

func (p gpuPlan) buffers() (plan pipeline.Plan, b gpuBuffers) {
	plan = pipeline.Plan{Lanes: p.lanes}
	add := func(shared, needed bool, size array.Bytes) pipeline.Buffer {
		switch {
		case !needed || size == 0:
			return pipeline.Buffer{}
		case shared || p.together:
			return plan.AddShared(size)
		}
		return plan.AddPerLane(size)
	}
	c, rows, cols, taps := p.scheme, p.tiles.tileRows, p.tiles.tileCols, min(p.slab, p.taps)
	samples, _ := p.span(cols, taps)
	totals, out := p.wide().Bytes(rows*cols), p.out.Bytes(rows*cols)
	if p.tiles.sections > 1 {
		out = totals
	}
	sums := totals
	if c.length > 0 {
		sums, b.roots = array.Complex128.Bytes(rows*array.CeilDiv(cols, c.hop)*c.length), fft.AddRoots(&plan)
	}
	b.summary = plan.AddShared(max(2*array.SizeOf[cuda.Seen](), array.SizeOf[cuda.Magnitudes]()))
	b.filter = add(p.keepsFilter(), !p.filterInPlace, p.filter.Bytes(taps))
	b.spectrum = add(p.keepsFilter(), true, array.Complex128.Bytes(c.length))
	b.signal = add(false, !p.signalInPlace, p.signal.Bytes(rows*min(samples, p.samples)))
	b.out = add(false, !p.outInPlace, out)
	b.work = add(false, c.length > cuda.FFTTile || (c.length == 0 && p.taps > c.part), sums*array.Bytes(array.CeilDiv(taps, c.part)))
	b.sum = add(false, p.slab < p.taps, sums)
	b.totals = add(false, p.addsUp(c), totals)
	b.signs = add(false, (p.marks.signal|p.marks.filter)&sawInf != 0, totals)
	return plan, b
}

// bytes returns what the plan would take with that many lanes.
func (p gpuPlan) bytes(lanes int) array.Bytes {
	p.lanes = lanes
	plan, _ := p.buffers()
	return plan.Bytes()
}

// lanesWithin returns how many lanes of their own fit the memory.
func (p gpuPlan) lanesWithin(memory array.Bytes) int {
	shared := p.bytes(0)
	each := max(p.bytes(1)-shared, 1)
	return int(min(memory-shared, max(enoughMemory, fewLanes*each)) / each)
}
