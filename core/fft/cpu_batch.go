package fft

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	cpu "cuferry/kernels/cpu/fft"
)

// OnCPU transforms each row of from, N values of any type, into that row of to, Bins values of the plan's type. They may
// be the same memory. It uses all the call's threads.
func (p Plan) OnCPU(call *pipeline.Call, direction Direction, to, from array.Matrix) error {
	if p.Type == array.Complex64 {
		return transformRows[float32](p, call, direction, to, from)
	}
	return transformRows[float64](p, call, direction, to, from)
}

func transformRows[T cpu.Float](p Plan, call *pipeline.Call, direction Direction, to, from array.Matrix) error {
	const chunkSeconds = 100e-6
	memory := pipeline.Arena{Call: call}
	defer memory.Release()
	c, err := NewCPU[T](p, &memory)
	if err != nil {
		return err
	}
	var positions []uint32
	if from.Rows > 1 && p.Bins <= CPULength {
		if positions, err = c.Positions(&memory); err != nil {
			return err
		}
	}
	each := 1 + int(chunkSeconds/p.CPUSeconds())
	work := pipeline.Work{
		Chunks: array.CeilDiv(from.Rows, each), Seconds: float64(from.Rows) * p.CPUSeconds(),
		Scratch: p.Type.Real().Bytes(c.Scratch()),
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		for row := chunk * each; row < min((chunk+1)*each, from.Rows); row++ {
			re, im, err := c.Row(unsafe.Slice((*T)(w.Scratch), c.Scratch()), func(re, im []T, offset int) {
				if direction == Inverse { // exchanging the parts, before and after, inverts a transform
					re, im = im, re
				}
				load(re, im, from, row, offset)
			}, w.Stopped)
			if err != nil {
				return err
			}
			if direction == Inverse {
				re, im = im, re
			}
			if positions != nil {
				store(to.At(row, 0), to.ColStride, re, im, positions)
				continue
			}
			for first, some := range pipeline.Spans(make([]struct{}, p.Bins), w.Stopped) {
				for k := first; k < first+len(some); k++ {
					at := c.Position(p.First + k)
					*(*[2]T)(to.At(row, k)) = [2]T{re[at], im[at]}
				}
			}
		}
		return w.Stopped()
	})
}

// store joins the parts of the values at some positions, step bytes apart.
func store[T cpu.Float](to unsafe.Pointer, step array.Bytes, re, im []T, positions []uint32) {
	for k, at := range positions {
		value := (*[2]T)(unsafe.Add(to, array.Bytes(k)*step))
		value[0], value[1] = re[at], im[at]
	}
}

// load separates the parts of a row's values, from a column on.
func load[T cpu.Float](re, im []T, from array.Matrix, row, col int) {
	if from.DType.IsComplex() && from.ColStride == from.DType.Size() && from.ColStride == array.SizeOf[[2]T]() {
		for i, v := range array.RowOf[[2]T](from, row)[col:][:len(re)] {
			re[i], im[i] = v[0], v[1]
		}
	} else if loadPart(re, from.Real(), row, col); from.DType.IsComplex() {
		loadPart(im, from.Imag(), row, col)
	} else {
		clear(im)
	}
}

func loadPart[T cpu.Float](to []T, from array.Matrix, row, col int) {
	var wide [256]float64
	for first := 0; first < len(to); first += len(wide) {
		some := wide[:min(len(wide), len(to)-first)]
		from.Load(some, row, col+first)
		for i, v := range some {
			to[first+i] = T(v)
		}
	}
}
