package metric

import (
	"sync"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/widen"
)

const (
	// A block of convertedValues stays in the caches from one step of its conversion to the next.
	convertedValues = 4096
	// A contiguous row of longRow values is worth converting by itself.
	longRow = 128
	// With blockRows, a block of a column-major set takes whole cache lines of all but the narrowest types.
	blockRows = 32
)

// conversion holds a block in float64, and in the type that it comes from or goes to.
type conversion struct{ wide, other [convertedValues]float64 }

var conversions = sync.Pool{New: func() any { return new(conversion) }}

// read fills contiguous rows of either floating-point type from the block whose corner is (top, left).
func (s Points) read(top, left int, to array.Matrix) {
	switch {
	case s.serveAs(to.DType):
		array.Copy(to, s.Block(top, left, to.Rows, to.Cols))
		return
	case s.packing != noPacking:
		s.readBits(top, left, to)
		return
	case to.Cols == 0:
		return
	case to.DType == array.Float32 && s.serveAs(s.DType) && s.RowsContiguous() && to.Cols >= longRow/4:
		if widenRows(to, s.Block(top, left, to.Rows, to.Cols)) {
			return
		}
	}
	c := conversions.Get().(*conversion)
	defer conversions.Put(c)
	if to.Rows == 1 || (s.RowsContiguous() && to.Cols >= longRow) {
		s.readByRows(c.wide[:convertedValues/4], top, left, to)
		return
	}
	width := min(to.Cols, convertedValues/blockRows)
	for row, height := 0, convertedValues/width; row < to.Rows; row += height {
		for col := 0; col < to.Cols; col += width {
			s.readBlock(c, top+row, left+col, to.Block(row, col, min(height, to.Rows-row), min(width, to.Cols-col)))
		}
	}
}

// widenRows converts contiguous rows straight to float32, and reports whether their type allows that.
func widenRows(to, from array.Matrix) bool {
	for row := range to.Rows {
		switch singles := array.RowOf[float32](to, row); from.DType {
		case array.Float16:
			widen.Singles(singles, array.RowOf[uint16](from, row))
		case array.Int8:
			widen.Bytes(singles, array.RowOf[int8](from, row))
		case array.Uint8:
			widen.Bytes(singles, array.RowOf[uint8](from, row))
		default:
			return false
		}
	}
	return true
}

func (s Points) readByRows(wide []float64, top, left int, to array.Matrix) {
	for row := range to.Rows {
		for col := 0; col < to.Cols; col += len(wide) {
			if count := min(len(wide), to.Cols-col); to.DType == array.Float64 {
				s.load(array.RowOf[float64](to, row)[col:][:count], top+row, left+col)
			} else {
				s.load(wide[:count], top+row, left+col)
				to.Store(wide[:count], row, col)
			}
		}
	}
}

// readBlock converts all the values of some short or scattered rows at once.
func (s Points) readBlock(c *conversion, top, left int, to array.Matrix) {
	from, wide, other := s.Block(top, left, to.Rows, to.Cols), c.wide[:to.Rows*to.Cols], unsafe.Pointer(&c.other)
	if !from.Contiguous() {
		array.Copy(array.Dense(other, s.DType, to.Rows, to.Cols), from)
		from.Base = other
	}
	Points{Matrix: array.Dense(from.Base, s.DType, 1, len(wide)), deferred: s.deferred}.load(wide, 0, 0)
	for row := 0; row < to.Rows && s.change != nil; row++ {
		s.change(wide[row*to.Cols:][:to.Cols], top+row, left)
	}
	converted := unsafe.Pointer(&c.wide)
	if to.DType != array.Float64 {
		array.Dense(other, to.DType, 1, len(wide)).Store(wide, 0, 0)
		converted = other
	}
	array.Copy(to, array.Dense(converted, to.DType, to.Rows, to.Cols))
}
