package wavelet

import "cuferry/core/array"

const (
	// A part has at most longestSide frequencies each way, and a section at most mostThirds rows.
	longestSide, mostThirds = 256, 512
	// These bound the tables of a batch and of a run.
	mostItems, mostBatchSamples, mostWindows = 1 << 12, 1 << 20, 1 << 16
)

// sizes is how much of a job is in memory at a time.
type sizes struct {
	// signals is the number of signals in a group, whose analytic signals are made together.
	signals      int
	side, thirds int
	// items is the number of blocks in a batch, over all its signals.
	items int
	// A run has that many windows of each of signalsInRun signals.
	windows, signalsInRun int
}

// counts is how many of each thing must be in memory, for some sizes.
type counts struct {
	// slots is the most rows that each item has.
	slots, cells int
	// These count records, each with the sums of every cell.
	stretches, segments, windows int
	// out is the elements of the result that are made at a time.
	out int
}

func (p *problem) blocks() int { return array.CeilDiv(p.samples, p.block) }

// mostOverlap returns the overlap up to which a run spans several windows' lengths. It bounds the memory of a run and the
// segments that one thread adds up. Beyond it the last bits depend on where runs end, so their length is then fixed.
func (p *problem) mostOverlap() int { return min(max(1<<10, 1<<20/(len(p.f)*len(p.g))), mostWindows/4) }

// leastRun returns the windows in a run, unless the memory is very short. A run repeats the samples of one window, so it should
// span several.
func (p *problem) leastRun() int { return 4 * min(p.overlap, p.mostOverlap()) }

func (p *problem) counts(s sizes) counts {
	j, k := min(s.side, len(p.f)), min(s.side, len(p.g))
	if p.operation == Transform {
		return counts{slots: j, out: j * s.items * min(p.block, p.samples)}
	}
	c, signals := counts{slots: j + k, cells: j * k}, s.signalsInRun
	if p.symmetric && j == len(p.f) {
		c.slots, c.cells = j, j*(j+1)/2
	}
	c.slots += min(c.cells, s.thirds, p.intervals*p.mother.order+p.mother.rowsWorth(j*k))
	c.segments, c.out = signals*p.mostSegments(s.windows), signals*min(s.windows, p.windows)*j*k
	if c.stretches = c.segments + s.items*p.block/stretch; p.overlap > 1 {
		c.windows = signals * min(s.windows, p.windows)
	}
	return c
}

// rowBytes returns the memory for the rows of a batch and the spectra of its tiles.
func (p *problem) rowBytes(s sizes) array.Bytes {
	_, tiles := p.tileValues()
	return p.dtype.Bytes(s.items * (p.counts(s).slots*p.block + len(p.channels)*tiles))
}

func (p *problem) recordBytes(c counts, records int) array.Bytes {
	return p.dtype.Real().Bytes(records * p.planes() * c.cells)
}

// sumBytes returns the memory for the sums of a run and for its results.
func (p *problem) sumBytes(s sizes) array.Bytes {
	c := p.counts(s)
	return p.recordBytes(c, c.stretches+c.segments+c.windows+2) + p.out.DType.Bytes(c.out)
}

// analyticBytes returns the memory for the analytic signals of a group.
func (p *problem) analyticBytes(signals int) array.Bytes {
	return p.dtype.Bytes(signals * len(p.channels) * p.analyticValues())
}

// groupSize returns how many signals have their analytic signals in about that much memory.
func (p *problem) groupSize(size array.Bytes) int {
	return max(1, min(p.signals, int(size/p.analyticBytes(1)), mostWindows))
}

// sizesFor returns sizes whose rows and sums fit the room, or else the smallest. Batches grow only until their rows take
// the usual memory, and runs until their sums take half of it. Beyond that they gain little speed.
func (p *problem) sizesFor(signals int, room, usual array.Bytes) sizes {
	s := sizes{signals: signals, side: longestSide, thirds: mostThirds, items: 1, windows: 1, signalsInRun: 1}
	if p.overlap > 1 {
		s.windows = p.leastRun()
	}
	fits := func(s sizes) bool { return p.rowBytes(s)+p.sumBytes(s) <= room }
	for !fits(s) && s.shrink() {
		continue
	}
	items := min(signals*p.blocks(), mostItems, max(1, mostBatchSamples/p.block))
	for grew := true; grew; {
		longer, wider := s, s
		longer.items = min(items, s.items+array.CeilDiv(s.items, 4))
		if grew = longer != s && fits(longer) && p.rowBytes(longer) <= usual; grew {
			s, wider = longer, longer
		}
		if s.windows < min(p.windows, mostWindows) && p.overlap <= p.mostOverlap() {
			wider.windows *= 2
		} else { // the signals of a run share its tables
			wider.signalsInRun = min(signals, 2*s.signalsInRun)
		}
		if wider != s && fits(wider) && p.sumBytes(wider) <= usual/2 {
			s, grew = wider, true
		}
	}
	return s
}

// shrink reduces the size whose reduction costs the least time. It returns false if none can be reduced any more.
func (s *sizes) shrink() bool {
	switch {
	case s.thirds > 64:
		s.thirds /= 2
	case s.side > 32:
		s.side /= 2
	case s.windows > 1:
		s.windows /= 2
	case s.thirds > mostOrder:
		s.thirds /= 2
	case s.side > 1:
		s.side /= 2
	default:
		return false
	}
	return true
}
