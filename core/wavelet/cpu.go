package wavelet

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/coupling"
)

// On the CPU, parts shrink only if they would need more than cpuRoom. Batches grow to cpuUsual for each thread. That is
// large enough that the threads seldom wait for each other, and no larger because fresh memory is slow to touch.
const cpuRoom, cpuUsual = 512 * array.MiB, 6 * array.MiB

// cpuEngine computes in the precision of T. Each of its steps is shared out among all threads.
type cpuEngine[T float] struct {
	*analytic
	*part
	sizes sizes
	held  heldRows
	cpuRows[T]
	cpuSums[T]
}

func (p *problem) onCPU(call *pipeline.Call) error {
	if p.out.Len() == 0 {
		return nil
	}
	if p.dtype == array.Complex64 {
		return computeOnCPU[float32](p, call)
	}
	return computeOnCPU[float64](p, call)
}

func computeOnCPU[T float](p *problem, call *pipeline.Call) (err error) {
	memory := &pipeline.Arena{Call: call}
	defer memory.Release()
	// Each thread takes whole signals while the analytic signals are made.
	usual := min(cpuUsual*array.Bytes(call.Threads()), cpuRoom/4)
	signals := min(max(p.groupSize(usual/2), call.Threads()), p.groupSize(cpuRoom))
	e := &cpuEngine[T]{sizes: p.sizesFor(signals, cpuRoom, usual)}
	call.Begin(p.method(coupling.Name()), p.signals*p.blocks(), float64(p.out.Len()))
	if e.analytic, err = p.newAnalytic(memory, signals); err != nil {
		return err
	}
	if err := e.allocateRows(memory); err != nil {
		return err
	}
	if err := e.allocateSums(memory); err != nil {
		return err
	}
	return p.schedule(e, e.sizes, p.shares(1)[0], memory)
}

func (p *problem) groupOf(group span) (channels []array.Batch) {
	for _, channel := range p.channels {
		channels = append(channels, channel.Block(group.First, 0, group.Count, p.samples))
	}
	return channels
}

func (e *cpuEngine[T]) analyse(group span) error {
	e.held = nil
	return e.analytic.analyse(e.groupOf(group))
}

func (e *cpuEngine[T]) take(t *part) error {
	e.part, e.held = t, nil
	if err := e.keepGains(); err != nil {
		return err
	}
	return e.takeCells()
}

func (e *cpuEngine[T]) transform(signals, blocks span, out array.Batch) error {
	items := itemsOf(signals, blocks)
	if err := e.makeFactors(items); err != nil {
		return err
	}
	defer e.call.Advance(float64(out.Rows * out.Cols))
	if err := e.call.Touch(out); err != nil {
		return err
	}
	// A chunk is all the rows of one stretch, so that it writes whole lines whichever axis is the faster.
	across := array.CeilDiv(out.Cols, stretch)
	return e.call.ParallelSpans(signals.Count*across, finishSeconds*float64(stretch*e.slots), func(first, end int) {
		for i := first; i < end; i++ {
			signal, cols := i/across, upTo(out.Cols).Piece(i%across, stretch)
			e.deliver(out.Block(signal*e.slots, cols.First, e.slots, cols.Count),
				signal*blocks.Count+cols.First/e.block, cols.First%e.block, e.scaleOf(signals.First+signal, e.channelOf[:1]))
		}
	})
}

// scaleOf returns the factor that undoes the scaling of a product of one signal's channels. It is NaN if any of them is not
// finite.
func (a *analytic) scaleOf(signal int, channels []int) scale {
	var exponent int
	for _, channel := range channels {
		peak := a.peak(channel, signal)
		if !isFinite(peak) {
			return scale{math.NaN()}
		}
		exponent += exponentOf(peak)
	}
	return newScale(exponent)
}

// deliver fills out with the rows of an item, from a sample on.
func (e *cpuEngine[T]) deliver(out array.Batch, item, offset int, s scale) {
	for slot := range out.Rows {
		row := out.Row(slot)
		for some := range upTo(out.Cols).Pieces(coupling.Run) {
			values, to := (*[2 * coupling.Run]T)(e.runAt(item, offset+some.First, slot)), unsafe.Add(row.Base, array.Bytes(some.First)*row.ColStride)
			if row.DType == array.Complex64 {
				storeRun[float32](to, row.ColStride, values, some.Count, s)
			} else {
				storeRun[float64](to, row.ColStride, values, some.Count, s)
			}
		}
	}
}

// storeRun scales the first values of a run into complex numbers that lie step bytes apart.
func storeRun[To, T float](to unsafe.Pointer, step array.Bytes, run *[2 * coupling.Run]T, count int, s scale) {
	re, im := run[:count], run[coupling.Run:][:count]
	for i := range re {
		value := (*[2]To)(unsafe.Add(to, array.Bytes(i)*step))
		value[0], value[1] = To(s.times(float64(re[i]))), To(s.times(float64(im[i])))
	}
}

// store rounds a value into an element of any floating-point type. A real one takes the real part.
func store(to unsafe.Pointer, dtype array.DType, re, im float64) {
	switch dtype {
	case array.Complex128:
		*(*[2]float64)(to) = [2]float64{re, im}
	case array.Complex64:
		*(*[2]float32)(to) = [2]float32{float32(re), float32(im)}
	case array.Float64:
		*(*float64)(to) = re
	default:
		*(*float32)(to) = float32(re)
	}
}
