package pipeline

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/driver"
	"cuferry/kernels/cuda"
)

// An array is resident if it is in GPU memory already.

// InPlace reports whether some elements are resident, dense, row-major and aligned to their size, so that kernels can
// take them as they would a buffer.
func InPlace(elements array.Rectangle) bool {
	b := elements.Batch()
	return b.OnGPU() && b.Contiguous() && uintptr(b.Origin)%uintptr(b.DType.Size()) == 0
}

// Address returns the first of some resident elements, for a kernel. The size is theirs without gaps.
func Address(elements array.Rectangle) device.Buffer {
	b := elements.Batch()
	first, _ := b.Matrix()
	return device.Buffer{Address: driver.DevicePtr(uintptr(first.Base)), Size: b.Bytes()}
}

// Strided describes resident elements for a kernel that follows their strides. Their rows lie along at most
// cuda.StridedAxes axes.
func Strided(elements array.Rectangle) cuda.Strided { return strided(elements.Batch()) }

func strided(b array.Batch) cuda.Strided {
	lengths, strides := [cuda.StridedAxes]int{b.Inner.Length}, [cuda.StridedAxes]int{int(b.Inner.Stride)}
	for i, axis := range b.Outer {
		lengths[1+i], strides[1+i] = axis.Length, int(axis.Stride)
	}
	return cuda.Strided{
		Base: device.Buffer{Address: driver.DevicePtr(uintptr(b.Origin))}, FirstRow: b.First, ColStride: int(b.ColStride),
		Axes: 1 + len(b.Outer), Lengths: lengths, Strides: strides,
	}
}

// Dense describes the start of a buffer as a resident matrix.
func (l *Lane) Dense(b device.Buffer, dtype array.DType, rows, cols int) array.Matrix {
	m := array.Dense(unsafe.Add(nil, b.Slice(0, dtype.Bytes(rows*cols)).Address), dtype, rows, cols)
	m.Space = array.OnGPU(l.GPU().Index)
	return m
}

// Copy copies elements to others of the same shape and size, of which one or both are resident. It ends as Upload or
// Download does. See Plan.AddRelay.
func (l *Lane) Copy(target, source array.Rectangle) error {
	switch to, from := target.Batch(), source.Batch(); {
	case InPlace(to):
		return l.Upload(Address(to), from)
	case InPlace(from):
		return l.Download(to, Address(from))
	case to.OnGPU() && from.OnGPU():
		return l.copyOnGPU(to, from)
	default:
		relay := l.relay.On(l)
		pieces := array.Shape(to.DType, to.Rows, to.Cols).Cut(relay.Size)
		for i := range pieces.Count {
			toPiece, _ := pieces.Of(to, i)
			fromPiece, _ := pieces.Of(from, i)
			if err := l.Upload(relay, fromPiece); err != nil {
				return err
			}
			if err := l.Download(toPiece, relay); err != nil {
				return err
			}
		}
		return nil
	}
}

// copyOnGPU queues a copy between resident elements, unless they are the same. Kernels do it, so that even the largest
// keeps within the launch budget.
func (l *Lane) copyOnGPU(to, from array.Batch) (err error) {
	if to.Bytes() == 0 || (InPlace(to) && InPlace(from) && Address(to) == Address(from)) {
		return nil
	}
	a, evenTo := to.Matrix()
	b, evenFrom := from.Matrix()
	switch {
	case evenTo && evenFrom:
		a, b = alongRuns(a, b)
		to, from = a.Batch(), b.Batch()
	case max(len(to.Outer), len(from.Outer)) >= cuda.StridedAxes:
		array.Pair(to, from, func(to, from array.Matrix) {
			if err == nil {
				err = l.copyOnGPU(to.Batch(), from.Batch())
			}
		})
		return err
	}
	switch size := to.DType.Size(); {
	case to.ColStride == size && from.ColStride == size: // any word will do that divides a row
		word := alignment(to.DType.Bytes(to.Cols), to, from)
		return l.launchCopy(inWords(to, word), inWords(from, word))
	case alignment(to.ColStride|from.ColStride, to, from) < size: // complex numbers, aligned only as their parts are
		to.DType, from.DType = array.Word(size/2), array.Word(size/2)
		if err := l.launchCopy(to, from); err != nil {
			return err
		}
		to.Origin, from.Origin = unsafe.Add(to.Origin, size/2), unsafe.Add(from.Origin, size/2)
	}
	return l.launchCopy(to, from)
}

// alongRuns reshapes two matrices alike, so that their rows are as long and as close-set as they can be.
func alongRuns(a, b array.Matrix) (array.Matrix, array.Matrix) {
	if a.Cols == 1 || (runsDown(a.Batch()) && runsDown(b.Batch())) {
		a, b = a.T(), b.T()
	}
	if a.Contiguous() && b.Contiguous() {
		a.Rows, a.Cols, a.ColStride = 1, a.Rows*a.Cols, a.DType.Size()
		b.Rows, b.Cols, b.ColStride = 1, a.Cols, a.ColStride
	}
	if a.Rows == 1 {
		a.RowStride, b.RowStride = 0, 0
	}
	return a, b
}

// runsDown is runs_down in copy.cu.
func runsDown(b array.Batch) bool {
	return b.Rows > 1 && max(b.Inner.Stride, -b.Inner.Stride) < max(b.ColStride, -b.ColStride)
}

// alignment returns the largest word that divides some bytes, and the address of every row of some batches.
func alignment(bytes array.Bytes, batches ...array.Batch) array.Bytes {
	bytes |= array.Complex128.Size()
	for _, b := range batches {
		bytes |= array.Bytes(uintptr(b.Origin)) | b.Inner.Stride
		for _, axis := range b.Outer {
			bytes |= axis.Stride
		}
	}
	return bytes & -bytes
}

// inWords describes contiguous rows in elements of another size.
func inWords(b array.Batch, word array.Bytes) array.Batch {
	b.DType, b.Cols, b.ColStride = array.Word(word), int(b.DType.Bytes(b.Cols)/word), word
	return b
}

func (l *Lane) launchCopy(to, from array.Batch) error {
	const side = cuda.CopySide
	variant, blocks := cuda.CopyLinear, array.CeilDiv(to.Rows*to.Cols, cuda.CopyOwn*cuda.CopyThreads)
	if (runsDown(to) || runsDown(from)) && min(to.Rows, to.Cols) >= side/2 {
		variant, blocks = cuda.CopyTiled, array.CeilDiv(to.Rows, side)*array.CeilDiv(to.Cols, side)
	}
	// A block takes as long as the sectors that it touches and the divisions that find its rows.
	const sector = 32
	work := 1 + len(to.Outer) + len(from.Outer)
	for _, b := range []array.Batch{to, from} {
		step := max(b.ColStride, -b.ColStride)
		if variant == cuda.CopyTiled {
			step = min(step, max(b.Inner.Stride, -b.Inner.Stride))
		}
		work += int(min(max(step, sector/array.Bytes(b.Cols)), sector))
	}
	return l.Launch(cuda.Copy{
		Variant: variant, Type: array.Word(to.DType.Size()), To: strided(to), From: strided(from), Rows: to.Rows, Cols: to.Cols,
	}, blocks, float64(work))
}
