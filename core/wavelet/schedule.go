package wavelet

import (
	"iter"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

// engine is a device with the memory for some sizes. Its methods number the signals from the start of the group.
type engine interface {
	// analyse makes the analytic signals of a group.
	analyse(group span) error
	// take readies a part for the calls that follow.
	take(*part) error
	// transform fills out, which has a row for each frequency of the part in each of the signals.
	transform(signals, blocks span, out array.Batch) error
	bispectrum(r *run, targets []target) error
}

// target is where the results of a run go: a grid of rows x Cols for each window of each signal. The cell of [a, b] is at
// a*down + b*across in the part's index.
type target struct {
	array.Batch
	rows, down, across int
}

// share is what one device does: some signals, and of each some blocks of a transform or some windows of a bispectrum.
type share struct{ signals, time span }

// shares cuts the job for at most that many devices.
func (p *problem) shares(devices int) (all []share) {
	time, unit := p.blocks(), 1
	if p.operation == Bispectrum {
		time, unit = p.windows, p.leastRun() // runs then end at the same places as on a single device
	}
	if p.signals >= devices || time <= unit {
		for signals := range upTo(p.signals).Pieces(array.CeilDiv(p.signals, devices)) {
			all = append(all, share{signals, upTo(time)})
		}
		return all
	}
	for some := range upTo(time).Pieces(array.RoundUp(array.CeilDiv(time, devices), unit)) {
		all = append(all, share{upTo(p.signals), some})
	}
	return all
}

// parts yields every part of the grid. Each part reuses the memory of the one before.
func (p *problem) parts(s sizes, memory partMemory) iter.Seq[*part] {
	return func(yield func(*part) bool) {
		for j := range upTo(len(p.f)).Pieces(s.side) {
			if p.operation == Transform {
				if !yield(p.transformPart(j)) {
					return
				}
				continue
			}
			for k := range upTo(len(p.g)).Pieces(s.side) {
				if (!p.symmetric || k.First >= j.First) && !yield(p.bispectrumPart(j, k, s.thirds, memory)) {
					return
				}
			}
		}
	}
}

// schedule has an engine do a share. A job of one part makes its tables once.
func (p *problem) schedule(e engine, s sizes, own share, memory *pipeline.Arena) error {
	tables, err := newPartMemory(memory, p.counts(s).cells)
	if err != nil {
		return err
	}
	var taken *part
	for group := range own.signals.Pieces(s.signals) {
		if err := e.analyse(group); err != nil {
			return err
		}
		if taken != nil && max(len(p.f), len(p.g)) <= s.side {
			if err := p.compute(e, s, taken, group, own.time); err != nil {
				return err
			}
			continue
		}
		for taken = range p.parts(s, tables) {
			if err := e.take(taken); err != nil {
				return err
			}
			if err := p.compute(e, s, taken, group, own.time); err != nil {
				return err
			}
		}
	}
	return nil
}

// compute does one part for one group.
func (p *problem) compute(e engine, s sizes, t *part, group, time span) error {
	signalsAtOnce, timeAtOnce := max(1, s.items/p.blocks()), s.items
	if p.operation == Bispectrum {
		signalsAtOnce, timeAtOnce = s.signalsInRun, s.windows
	}
	for signals := range upTo(group.Count).Pieces(signalsAtOnce) {
		for some := range time.Pieces(timeAtOnce) {
			var err error
			if inJob := (span{First: group.First + signals.First, Count: signals.Count}); p.operation == Transform {
				err = e.transform(signals, some, p.transformTarget(t, inJob, some))
			} else {
				err = e.bispectrum(p.newRun(signals, some, p.neighbours(s.windows)), p.targets(t, inJob, some))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *problem) transformTarget(t *part, signals, blocks span) array.Batch {
	rows, first := t.j.Count, blocks.First*p.block
	return p.out.Slice(len(p.out.Shape)-2, t.j.First, rows).Batch().
		Block(signals.First*rows, first, signals.Count*rows, min(blocks.Count*p.block, p.samples-first))
}

// targets returns where a part's results go for some windows of some signals. The columns of each are along the faster of the
// output's last two axes.
func (p *problem) targets(t *part, signals, windows span) []target {
	axis, grids := len(p.out.Shape)-2, span{First: signals.First * windows.Count, Count: signals.Count * windows.Count}
	place := func(j, k span, down, across int) target {
		out := p.out.Slice(axis-1, windows.First, windows.Count).Slice(axis, j.First, j.Count).Slice(axis+1, k.First, k.Count)
		if size := out.DType.Size(); out.Strides[axis+1] != size && out.Strides[axis] == size {
			out, j, k, down, across = out.Along(axis), k, j, across, down
		}
		return target{out.Batch().Block(grids.First*j.Count, 0, grids.Count*j.Count, k.Count), j.Count, down, across}
	}
	all := []target{place(t.j, t.k, t.k.Count, 1)}
	if t.mirrored {
		all = append(all, place(t.k, t.j, 1, t.k.Count))
	}
	return all
}

// elementsOf returns the parts of the output that some targets are, and the number of their elements, which measures progress.
func elementsOf(targets []target) (batches []array.Batch, count float64) {
	for _, t := range targets {
		batches, count = append(batches, t.Batch), count+float64(t.Rows*t.Cols)
	}
	return batches, count
}
