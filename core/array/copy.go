package array

import (
	"fmt"
	"unsafe"

	"cuferry/kernels/cpu/move"
)

// Rows of up to fewCols elements are not worth a call each, nor rows of fewer than leastPicked a loop over vectors.
const fewCols, leastPicked = 4, 32

// Copy copies src to dst, which has the same shape and element size and shares no memory with it.
// It stays in Go and assembly, where a fault on the caller's memory can be caught.
func Copy(dst, src Matrix) { transfer(dst, src, false) }

// Stream is Copy for data that will not be read soon: where it can, it writes past the caches.
func Stream(dst, src Matrix) { transfer(dst, src, true) }

func transfer(dst, src Matrix, streams bool) {
	max(dst.Space, src.Space).mustBeHost()
	size := dst.DType.Size()
	if dst.Rows != src.Rows || dst.Cols != src.Cols || size != src.DType.Size() {
		panic(fmt.Sprintf("a copy from %d x %d %v to %d x %d %v", src.Rows, src.Cols, src.DType, dst.Rows, dst.Cols, dst.DType))
	}
	if dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	// Walk dst forwards along its finer axis.
	if dst.Cols == 1 || (dst.Rows > 1 && abs(dst.RowStride) < abs(dst.ColStride)) {
		dst, src = dst.T(), src.T()
	}
	if dst.ColStride < 0 {
		dst, src = dst.T().UpsideDown().T(), src.T().UpsideDown().T()
	}
	copyRun := move.Copy
	if streams {
		copyRun = move.Stream
	}
	switch {
	case dst.Contiguous() && src.Contiguous():
		copyRun(dst.Base, src.Base, int(dst.Bytes()))
	case !dst.RowsContiguous() || (dst.Cols <= fewCols && src.RowsContiguous()):
		gather(dst, src)
	case src.RowsContiguous():
		for row := range Bytes(dst.Rows) {
			copyRun(unsafe.Add(dst.Base, row*dst.RowStride), unsafe.Add(src.Base, row*src.RowStride), dst.Cols*int(size))
		}
	case dst.Cols >= leastPicked && move.Picks(int(src.ColStride), int(size)):
		pick(dst, src)
	case dst.Rows == 1 || abs(src.RowStride) != size:
		gather(dst, src)
	default:
		if src.RowStride < 0 {
			dst, src = dst.UpsideDown(), src.UpsideDown()
		}
		transpose(dst, src, streams)
	}
}

// pick copies rows whose elements are close together to contiguous ones. The rows may share their cache lines, as the
// channels of an image do, so each gives a band of columns in turn.
func pick(dst, src Matrix) {
	const band = 2048
	for cols := range (Span{Count: dst.Cols}).Pieces(band) {
		var done int
		for row := range dst.Rows {
			done = move.Pick(dst.At(row, cols.First), src.At(row, cols.First), int(src.ColStride), cols.Count, int(dst.DType.Size()))
		}
		gather(dst.Block(0, cols.First+done, dst.Rows, cols.Count-done), src.Block(0, cols.First+done, dst.Rows, cols.Count-done))
	}
}

// gather copies element by element. Byte arrays stand for the elements, which need not be aligned.
func gather(dst, src Matrix) {
	switch dst.DType.Size() {
	case 1:
		gatherAs[[1]byte](dst, src)
	case 2:
		gatherAs[[2]byte](dst, src)
	case 4:
		gatherAs[[4]byte](dst, src)
	case 8:
		gatherAs[[8]byte](dst, src)
	default:
		gatherAs[[16]byte](dst, src)
	}
}

func gatherAs[T any](dst, src Matrix) {
	const (
		band      = 256 // columns, so that the cache lines of a transposed source last from row to row
		shortRows = 24  // are copied a column at a time
	)
	if dst.Cols < min(shortRows, dst.Rows) {
		dst, src = dst.T(), src.T()
	}
	for first := 0; first < dst.Cols; first += band {
		for row := range dst.Rows {
			gatherRow[T](dst.At(row, first), src.At(row, first), dst.ColStride, src.ColStride, min(band, dst.Cols-first))
		}
	}
}

// gatherRow makes no pointer to beyond the last element, which Go's collector would object to.
func gatherRow[T any](to, from unsafe.Pointer, toStep, fromStep Bytes, count int) {
	for ; count > 4; count -= 4 {
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, toStep)) = *(*T)(unsafe.Add(from, fromStep))
		to, from = unsafe.Add(to, 2*toStep), unsafe.Add(from, 2*fromStep)
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, toStep)) = *(*T)(unsafe.Add(from, fromStep))
		to, from = unsafe.Add(to, 2*toStep), unsafe.Add(from, 2*fromStep)
	}
	for i := range Bytes(count) {
		*(*T)(unsafe.Add(to, i*toStep)) = *(*T)(unsafe.Add(from, i*fromStep))
	}
}
