package convolution

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/fft"
	"cuferry/kernels/cpu/taps"
)

// keepsWindows reports whether a window of the signal serves several blocks, each with another part of the filter.
// The parts are then a hop long.
func (c scheme) keepsWindows(s shape) bool { return c.parts(s) > 1 && c.blocks(s) > 1 }

// spectra is an array of them.
type spectra struct {
	values []float64
	length int // of each, in float64
}

func (s spectra) at(index int) []float64 { return s.values[index*s.length:][:s.length] }

// fftJob keeps the spectra that several blocks use. Workers make the others as they need them.
type fftJob struct {
	*cpuJob
	plan    *fft.PlanOf[float64]
	parts   spectra
	windows spectra
	// group is the outputs whose windows are kept.
	group tile
}

func (j *cpuJob) transform() error {
	s, c := j.shape, j.scheme
	f := &fftJob{cpuJob: j, plan: fft.PlanFor[float64](c.length, fft.RightAngle)}
	if s.rows*c.blocks(s) > 1 {
		scratch, err := j.call.Scratch(f.bytes(c.parts(s)))
		if err != nil {
			return err
		}
		defer scratch.Release()
		f.parts = f.spectra(scratch.Base, c.parts(s))
		if err := f.prepare(c.parts(s), func(i int) { f.transformPart(f.parts.at(i), i*c.part) }); err != nil {
			return err
		}
	}
	if c.keepsWindows(s) {
		return f.transformInGroups()
	}
	return f.finish(j.tiles, 0, 0)
}

func (f *fftJob) bytes(spectra int) array.Bytes {
	return array.Complex128.Bytes(spectra * f.scheme.length)
}

func (f *fftJob) spectra(memory unsafe.Pointer, count int) spectra {
	return spectra{unsafe.Slice((*float64)(memory), 2*count*f.scheme.length), 2 * f.scheme.length}
}

// prepare makes that many spectra on all threads.
func (f *fftJob) prepare(count int, transform func(index int)) error {
	seconds := float64(count*f.scheme.length*f.scheme.levels()) / fft.SpeedOf[float64]()
	return f.call.Parallel(pipeline.Work{Chunks: count, Seconds: seconds}, func(_ *pipeline.Worker, index int) error {
		transform(index)
		return nil
	})
}

func (f *fftJob) transformPart(to []float64, tap int) {
	part := f.problem.filter.columns(tap, min(tap+f.scheme.part, f.shape.taps))
	part.load(f.samplesIn(to), 0, 0, &f.found.filter)
	f.plan.Forward(to)
}

// oldest returns the first sample of the window for the block at a column and the part at a tap.
func (f *fftJob) oldest(left, tap int) int { return f.shape.start + left - tap - f.scheme.lead }

func (f *fftJob) transformWindow(to []float64, row, oldest int) {
	f.problem.signal.load(f.samplesIn(to), row, oldest, &f.found.signal)
	f.plan.Forward(to)
}

func (f *fftJob) samplesIn(spectrum []float64) planes {
	return planesIn(spectrum, f.scheme.window, f.shape.planes())
}

// transformInGroups keeps the windows for a group of blocks at a time, so that its memory follows the filter's
// length and not the signal's.
func (f *fftJob) transformInGroups() error {
	s, c := f.shape, f.scheme
	extra := c.parts(s) - 1 // windows in a row beyond one for each block
	room := max(4*c.parts(s), int(64*array.MiB/f.bytes(1)))
	groups := c.tiles(s, room)
	perRow := array.CeilDiv(groups.tileCols, c.hop) + extra
	groups.tileRows = min(s.rows, max(1, room/perRow))
	scratch, err := f.call.Scratch(f.bytes(groups.tileRows * perRow))
	if err != nil {
		return err
	}
	defer scratch.Release()
	f.windows = f.spectra(scratch.Base, groups.tileRows*perRow)

	for index := range groups.count() {
		g := groups.at(index)
		f.group, perRow = g, array.CeilDiv(g.cols, c.hop)+extra
		err := f.prepare(g.rows*perRow, func(i int) {
			if oldest := f.oldest(g.left+i%perRow*c.hop, extra*c.part); oldest < s.samples && oldest+c.window > 0 {
				f.transformWindow(f.windows.at(i), g.top+i/perRow, oldest)
			}
		})
		if err == nil {
			err = f.finish(tiling{sections: 1, rows: g.rows, cols: g.cols, tileRows: 1, tileCols: c.hop}, g.top, g.left)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// window returns the spectrum of the signal for a block and the part at a tap, making it in spare if it is not kept.
func (f *fftJob) window(b tile, tap int, spare []float64) []float64 {
	if f.windows.values == nil {
		f.transformWindow(spare, b.top, f.oldest(b.left, tap))
		return spare
	}
	hop, extra := f.scheme.hop, f.scheme.parts(f.shape)-1
	perRow := array.CeilDiv(f.group.cols, hop) + extra
	return f.windows.at((b.top-f.group.top)*perRow + extra + (b.left-f.group.left-tap)/hop)
}

// finish computes the outputs of a tiling that has its corner at (top, left).
func (f *fftJob) finish(tiles tiling, top, left int) error {
	// A worker's spectra: the sum, which also takes the first window; a part; and a further window.
	count := 1
	if f.parts.values == nil {
		count = 2
	}
	if f.scheme.parts(f.shape) > 1 && f.windows.values == nil {
		count = 3
	}
	work := pipeline.Work{Chunks: tiles.count(), Seconds: f.seconds, Scratch: f.bytes(count)}
	return f.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		t, progress := tiles.at(chunk), meter{job: f.cpuJob, worker: w}
		t.top, t.left = t.top+top, t.left+left
		defer progress.flush()
		return f.eachBlock(t, func(b tile, share float64) error {
			return f.computeBlock(b, f.spectra(w.Scratch, count), &progress, share)
		})
	})
}

func (f *fftJob) computeBlock(b tile, own spectra, progress *meter, share float64) error {
	c, sum := f.scheme, own.at(0)
	first, end := c.reach(f.shape, b)
	if first == end {
		return progress.advance(share)
	}
	for tap := first; tap < end; tap += c.part {
		var part []float64
		if f.parts.values != nil {
			part = f.parts.at(tap / c.part)
		} else {
			part = own.at(1)
			f.transformPart(part, tap)
		}
		if tap == first {
			f.plan.Multiply(sum, f.window(b, tap, sum), part)
		} else {
			f.plan.MultiplyAdd(sum, f.window(b, tap, own.values[len(own.values)-own.length:]), part)
		}
		if err := progress.advance(share / float64(array.CeilDiv(end-first, c.part))); err != nil {
			return err
		}
	}
	f.plan.Inverse(sum)
	early, factor := f.problem.factors(c)
	if early != 1 {
		taps.Scale(sum, sum, early)
	}
	f.problem.out.store(b.section*f.shape.rows+b.top, b.left, f.samplesIn(sum).slice(c.lead, c.lead+b.cols), factor)
	return nil
}
