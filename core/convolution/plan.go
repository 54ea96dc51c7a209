package convolution

import (
	"fmt"
	"math"
	"math/bits"

	"cuferry/core/array"
	"cuferry/core/device"
)

// shape is all that a plan may depend on. It is that of a simplified problem.
type shape struct {
	rows, samples, taps int
	start, outputs      int // in each row
	signal, filter, out array.DType
	method              method
	// interleaved says that the rows of the signal or the result share cache lines. It never changes the scheme.
	interleaved bool
	place
	// marks, if it has any flags, says that the job is to place those values in a result that is complete without them.
	marks nonFinite
}

// place is where the arrays lie. It never changes the scheme either.
type place struct {
	resident                                 bool // any of them is in GPU memory
	signalInPlace, filterInPlace, outInPlace bool
}

// planes returns how many float64 make a value.
func (s shape) planes() int {
	if s.out.IsComplex() {
		return 2
	}
	return 1
}

// wide returns the type of unrounded sums.
func (s shape) wide() array.DType {
	if s.out.IsComplex() {
		return array.Complex128
	}
	return array.Float64
}

// scheme is the arithmetic of a job, and so decides its bits. Outputs come in blocks, and the filter in parts.
type scheme struct {
	// length is that of the transforms, or 0 for direct sums.
	length int
	// window is the samples in one transform. Its first lead results are spoilt by wrapping around, and the next
	// hop are a block.
	window, lead, hop int
	part              int
	// section is the taps that one thread or lane sums: the whole filter, unless there are too few outputs to share
	// out. It is a multiple of part.
	section int
}

const (
	// shortFilter is the most taps that "auto" always sums directly, so that each output has its own error bound.
	shortFilter = 32
	// leastPart keeps the number of parts, whose sum adds to the error, within what cuferry.h states.
	leastPart = 1024
	// Sections are at least leastSection taps, and at most mostSections.
	leastSection, mostSections = 1 << 15, 64
)

func (c scheme) parts(s shape) int    { return array.CeilDiv(s.taps, c.part) }
func (c scheme) blocks(s shape) int   { return array.CeilDiv(s.outputs, c.hop) }
func (c scheme) sections(s shape) int { return array.CeilDiv(s.taps, c.section) }
func (c scheme) levels() int          { return bits.TrailingZeros(uint(c.length)) }

// steps estimates the pairs of a block and a part that meet any signal.
func (c scheme) steps(s shape) float64 {
	blocks, parts := float64(c.blocks(s)), float64(c.parts(s))
	return float64(s.rows) * min(blocks*parts, max(blocks, parts*(float64(s.samples)/float64(c.hop)+1)))
}

func (c scheme) name(s shape) string {
	switch {
	case c.length == 0:
		return "direct"
	case c.parts(s) > 1:
		return fmt.Sprintf("partitioned fft of %d, %d parts", c.window, c.parts(s))
	case c.blocks(s) > 1:
		return fmt.Sprintf("overlap-save fft of %d", c.window)
	default:
		return fmt.Sprintf("fft of %d", c.window)
	}
}

// sectioned sets the section, such that the sections' sums are at most that many values together.
func (c scheme) sectioned(s shape, values int) scheme {
	sections := max(1, min(mostSections/s.rows, s.taps/leastSection, values/s.outputs/s.rows))
	c.section = array.RoundUp(array.CeilDiv(s.taps, sections), c.part)
	return c
}

func (s shape) directScheme(hop, part int) scheme {
	return scheme{hop: hop, part: part}.sectioned(s, 1<<18)
}

// fftSchemes offers the ways of using transforms of each length from least to most.
func (s shape) fftSchemes(least, most int, offer func(scheme)) {
	for length := least; length <= most; length *= 2 {
		c := scheme{length: length, window: 2 * length / s.planes(), part: s.taps, section: s.taps}
		// One window will do if what wraps around lands before the start. Longer ones gain nothing.
		if c.window >= max(s.samples+s.taps-1-s.start, s.start+s.outputs) {
			c.lead, c.hop = s.start, s.outputs
			offer(c)
			return
		}
		if c.lead, c.hop = s.taps-1, c.window-(s.taps-1); c.hop >= min(s.outputs, c.window/8) {
			offer(c)
		}
		c.hop = min(s.outputs, c.window/2)
		c.lead, c.part = c.window-c.hop, c.window-c.hop
		if c.part >= leastPart && c.part < s.taps {
			if c.blocks(s) == 1 {
				offer(c.sectioned(s, 1<<22))
			} else {
				offer(c.sectioned(s, 0))
			}
		}
	}
}

// cheapest returns the scheme of least cost among those that the method allows. A cost may be infinite.
func (s shape) cheapest(sums scheme, least, most int, cost func(scheme) float64) scheme {
	if s.method == direct || (s.method == auto && min(s.samples, s.taps) <= shortFilter) {
		return sums
	}
	best, lowest := sums, math.Inf(1)
	s.fftSchemes(least, most, func(c scheme) {
		if price := cost(c); price < lowest || best.length == 0 {
			best, lowest = c, price
		}
	})
	if s.method == auto && cost(sums) <= lowest {
		return sums
	}
	return best
}

// products returns the real multiply-adds of direct sums that take that many outputs at a time.
func (s shape) products(together int) float64 {
	return float64(s.rows*s.planes()*s.planes()) * float64(array.RoundUp(s.outputs, together)) *
		float64(min(s.taps, s.samples+together))
}

func (s shape) cost(onCPU scheme) device.Cost {
	onGPU := s.gpuScheme(math.MaxInt64)
	return device.Cost{
		CPUSeconds: s.cpuSeconds(onCPU), GPUInstructions: s.gpuInstructions(onGPU), Float64: true,
		Moved: s.signal.Bytes(s.rows*s.samples) + s.filter.Bytes(s.taps) + s.out.Bytes(s.rows*s.outputs),
	}
}

// tile is a rectangle of outputs, for one section of the filter.
type tile struct{ section, top, rows, left, cols int }

// tiling cuts the outputs into tiles of whole rows or, where one is too long, parts of a row.
type tiling struct {
	sections, rows, cols int
	tileRows, tileCols   int
}

// tiles returns a tiling with at most that many blocks in a tile.
func (c scheme) tiles(s shape, blocks int) tiling {
	blocks = max(blocks, 1)
	return tiling{
		sections: c.sections(s), rows: s.rows, cols: s.outputs,
		tileRows: min(s.rows, max(1, blocks/c.blocks(s))), tileCols: min(s.outputs, min(blocks, c.blocks(s))*c.hop),
	}
}

// following reshapes the tiles, if the rows are interleaved, so that each uses whole cache lines and pages.
func (t tiling) following(s shape, hop int) tiling {
	if s.interleaved {
		blocks := t.tileRows * array.CeilDiv(t.tileCols, hop)
		t.tileRows = min(t.rows, blocks)
		t.tileCols = min(t.cols, blocks/t.tileRows*hop)
	}
	return t
}

func (t tiling) count() int {
	return t.sections * array.CeilDiv(t.rows, t.tileRows) * array.CeilDiv(t.cols, t.tileCols)
}

func (t tiling) at(index int) tile {
	section, place, across := index%t.sections, index/t.sections, array.CeilDiv(t.cols, t.tileCols)
	top, left := place/across*t.tileRows, place%across*t.tileCols
	return tile{section, top, min(t.tileRows, t.rows-top), left, min(t.tileCols, t.cols-left)}
}

// fraction returns a tile's share of all the outputs of all sections.
func (t tiling) fraction(of tile) float64 {
	return float64(of.rows*of.cols) / float64(t.rows*t.cols) / float64(t.sections)
}

// reach returns the taps of a tile's section that meet any signal, from the start of a part.
func (c scheme) reach(s shape, t tile) (first, end int) {
	first = max(t.section*c.section, s.start+t.left-(s.samples-1))
	end = min((t.section+1)*c.section, s.taps, s.start+t.left+t.cols)
	if first >= end {
		return 0, 0
	}
	return first / c.part * c.part, end
}
