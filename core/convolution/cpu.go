package convolution

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/fft"
	"cuferry/kernels/cpu/taps"
)

const (
	// A block of direct sums, its samples and a part of the filter fit the first-level cache.
	cpuHop, cpuPart = 1024, 1024
	// leastCPULength is the shortest transform that the widest vectors can do.
	leastCPULength = 64
	// chunkSeconds is long enough to make handing out a chunk cost nothing.
	chunkSeconds = 100e-6
	// hugePage is what threads should not share while they first touch a fresh result: one would wait for the other.
	hugePage = 2 * array.MiB
)

func (s shape) cpuScheme() scheme {
	return s.cheapest(s.directScheme(cpuHop, cpuPart), leastCPULength, fft.MaxLength, func(c scheme) float64 {
		// A long job should have work for several cores. The real number of them must not change the bits.
		const usualCores, short = 8, 1e-3
		seconds := s.cpuSeconds(c)
		return min(seconds, short) + max(seconds-short, 0)/float64(min(usualCores, s.rows*c.blocks(s)*c.sections(s)))
	})
}

// cpuSeconds estimates a scheme's time on one core.
func (s shape) cpuSeconds(c scheme) float64 {
	const (
		call, convert = 100e-9, 0.15e-9 // seconds for a row or window, and for each float64 in it
		cachedLength  = 1 << 15         // of a transform that fits the second-level cache beside the filter's
	)
	steps, blocks := c.steps(s), float64(s.rows*c.blocks(s))
	if c.length == 0 {
		return s.products(taps.Block)/taps.Speed() + steps*call +
			steps*convert*float64(s.planes()*(min(s.outputs, c.hop)+2*min(s.taps, c.part)))
	}
	length := float64(c.length)
	transform, product := length*(float64(c.levels())/fft.SpeedOf[float64]()+2*convert), length*0.3e-9
	if c.length > cachedLength {
		transform *= min(1+0.3*float64(c.levels()-15), 3)
	}
	windows := steps
	if c.keepsWindows(s) {
		windows = min(steps, float64(s.rows*(c.blocks(s)+c.parts(s))))
	}
	if c.length > cachedLength || c.keepsWindows(s) {
		product *= 4
	}
	return (float64(c.parts(s))+windows+blocks)*(transform+call) + steps*product
}

func cpuEngine(call *pipeline.Call, s shape, c scheme) engine {
	seconds, blocks := s.cpuSeconds(c), s.rows*c.blocks(s)
	perPage := int(hugePage / s.out.Bytes(min(c.hop, s.outputs)))
	perChunk := max(int(chunkSeconds/seconds*float64(blocks)), min(perPage, blocks/(8*call.Threads())))
	tiles := c.tiles(s, perChunk).following(s, c.hop)
	return engine{call, s, c, tiles.count(), func(p problem, found *findings) error {
		job := &cpuJob{problem: p, shape: s, scheme: c, tiles: tiles, seconds: seconds, call: call, found: found}
		if c.length > 0 {
			return job.transform()
		}
		work := pipeline.Work{Chunks: tiles.count(), Seconds: seconds, Scratch: array.Float64.Bytes(directScratch)}
		return call.Parallel(work, job.sumTile)
	}, nil}
}

type cpuJob struct {
	problem problem
	shape   shape
	scheme  scheme
	tiles   tiling
	seconds float64
	call    *pipeline.Call
	found   *findings
}

// eachBlock visits the blocks of a tile, and counts them as progress.
func (j *cpuJob) eachBlock(t tile, visit func(block tile, share float64) error) error {
	for left := t.left; left < t.left+t.cols; left += j.scheme.hop {
		block := tile{t.section, t.top, 1, left, min(j.scheme.hop, t.left+t.cols-left)}
		for share := j.problem.share * j.tiles.fraction(block); block.top < t.top+t.rows; block.top++ {
			if err := visit(block, share); err != nil {
				return err
			}
		}
	}
	return nil
}

// meter passes a worker's progress on in batches, since that takes a lock.
type meter struct {
	job     *cpuJob
	worker  *pipeline.Worker
	pending float64
}

// advance counts work, and returns an error once the job should be given up.
func (m *meter) advance(share float64) error {
	if m.pending += share; m.pending*m.job.seconds >= chunkSeconds*m.job.problem.share {
		m.flush()
	}
	return m.worker.Stopped()
}

func (m *meter) flush() {
	m.job.call.Advance(m.pending)
	m.pending = 0
}

// directScratch is the float64 of complex sums, samples and taps, and of the taps' negated imaginary parts.
const directScratch = 2*cpuHop + 2*(cpuHop+cpuPart) + 3*cpuPart

func (j *cpuJob) sumTile(w *pipeline.Worker, chunk int) error {
	p, s := &j.problem, j.shape
	memory := unsafe.Slice((*float64)(w.Scratch), directScratch)
	sums := planesIn(memory, cpuHop, s.planes())
	samples := planesIn(memory[2*cpuHop:], cpuHop+cpuPart, s.planes())
	filter, negated := planesIn(memory[directScratch-3*cpuPart:], cpuPart, s.planes()), memory[directScratch-cpuPart:]
	loaded, progress := -1, meter{job: j, worker: w}
	defer progress.flush()

	return j.eachBlock(j.tiles.at(chunk), func(b tile, share float64) error {
		padded := sums.slice(0, array.RoundUp(b.cols, taps.Block))
		padded.clear()
		first, end := j.scheme.reach(s, b)
		for tap := first; tap < end; tap += cpuPart {
			part := filter.slice(0, min(cpuPart, s.taps-tap))
			if loaded != tap {
				p.filter.load(part, 0, tap, &j.found.filter)
				taps.Scale(negated[:len(part.im)], part.im, -1)
				loaded = tap
			}
			oldest := s.start + b.left - tap - (len(part.re) - 1)
			x := samples.slice(0, len(padded.re)+len(part.re)-1)
			p.signal.load(x, b.top, oldest, &j.found.signal)
			sumPart(padded, x, part, negated, -oldest, s.samples-oldest)
			if err := progress.advance(share / float64(array.CeilDiv(end-first, cpuPart))); err != nil {
				return err
			}
		}
		p.out.store(b.section*s.rows+b.top, b.left, sums.slice(0, b.cols), 1)
		return nil
	})
}

// sumPart adds a part of the filter to the sums. Outside from and to, x is padding, which is mostly skipped.
func sumPart(sums, x, part planes, negated []float64, from, to int) {
	count, step := len(part.re), len(sums.re)
	if from > 0 || to < len(x.re) {
		step = taps.Block
	}
	for i := 0; i < len(sums.re); i += step {
		first, end := max(0, i+count-to), min(count, i+step+count-1-from)
		if first >= end {
			continue
		}
		block, h, window := sums.slice(i, i+step), part.slice(first, end), x.slice(i+count-end, len(x.re))
		taps.Sum(block.re, window.re, h.re)
		if len(h.im) > 0 {
			taps.Sum(block.re, window.im, negated[first:end])
			taps.Sum(block.im, window.im, h.re)
			taps.Sum(block.im, window.re, h.im)
		}
	}
}
