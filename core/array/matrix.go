package array

import (
	"fmt"
	"unsafe"
)

// Matrix is a strided rectangle of elements: the form in which data is cut up and moved.
type Matrix struct {
	Base  unsafe.Pointer
	DType DType
	Space
	Rows, Cols           int
	RowStride, ColStride Bytes
}

// Dense describes row-major host memory without gaps.
func Dense(base unsafe.Pointer, dtype DType, rows, cols int) Matrix {
	return Matrix{base, dtype, Host, rows, cols, dtype.Bytes(cols), dtype.Size()}
}

// Shape returns a matrix without memory or strides, for code that needs only a shape to cut up.
func Shape(dtype DType, rows, cols int) Matrix { return Matrix{DType: dtype, Rows: rows, Cols: cols} }

// Bytes returns the size of the elements, gaps aside.
func (m Matrix) Bytes() Bytes { return m.DType.Bytes(m.Rows * m.Cols) }

// At returns the address of an element.
func (m Matrix) At(row, col int) unsafe.Pointer {
	return unsafe.Add(m.Base, Bytes(row)*m.RowStride+Bytes(col)*m.ColStride)
}

// Block returns the rows x cols part whose corner is (row, col). It panics if that is not inside m.
func (m Matrix) Block(row, col, rows, cols int) Matrix {
	if min(row, col, rows, cols) < 0 || row+rows > m.Rows || col+cols > m.Cols {
		panic(fmt.Sprintf("a %d x %d block at (%d, %d) of a %d x %d matrix", rows, cols, row, col, m.Rows, m.Cols))
	}
	// Naming each field spares two copies of the whole, which would wait for the stores of its parts.
	base := m.Base
	if rows > 0 && cols > 0 {
		base = unsafe.Add(base, Bytes(row)*m.RowStride+Bytes(col)*m.ColStride)
	}
	return Matrix{base, m.DType, m.Space, rows, cols, m.RowStride, m.ColStride}
}

// T returns the transpose, over the same memory.
func (m Matrix) T() Matrix {
	return Matrix{m.Base, m.DType, m.Space, m.Cols, m.Rows, m.ColStride, m.RowStride}
}

// UpsideDown returns the rows, of which there must be some, in the opposite order, over the same memory.
func (m Matrix) UpsideDown() Matrix {
	m.Base, m.RowStride = m.At(m.Rows-1, 0), -m.RowStride
	return m
}

// RowsContiguous reports whether each row is one run of memory, in order.
func (m Matrix) RowsContiguous() bool { return m.ColStride == m.DType.Size() || m.Cols == 1 }

// Contiguous reports whether the whole is one run of memory, row after row.
func (m Matrix) Contiguous() bool {
	return m.RowsContiguous() && (m.RowStride == m.DType.Bytes(m.Cols) || m.Rows == 1)
}

// Pieces is a Matrix cut, in row-major order, into whole rows or, where one is too long, parts of a row.
type Pieces struct {
	Count              int
	whole              Matrix
	rows, cols, perRow int
}

// Cut divides m into pieces of at most the given size, which must hold an element.
func (m Matrix) Cut(size Bytes) Pieces {
	if m.Rows == 0 || m.Cols == 0 {
		return Pieces{}
	}
	elements := int(size / m.DType.Size())
	p := Pieces{whole: m, rows: max(1, elements/m.Cols), cols: min(elements, m.Cols)}
	p.perRow = CeilDiv(m.Cols, p.cols)
	p.Count = CeilDiv(m.Rows, p.rows) * p.perRow
	return p
}

// Corner returns where in the whole a piece starts.
func (p Pieces) Corner(index int) (row, col int) {
	return index / p.perRow * p.rows, index % p.perRow * p.cols
}

// At returns a piece, and where it starts in a dense row-major copy of the whole.
func (p Pieces) At(index int) (piece Matrix, offset Bytes) {
	m := p.whole
	row, col := p.Corner(index)
	return m.Block(row, col, min(p.rows, m.Rows-row), min(p.cols, m.Cols-col)), m.DType.Bytes(row*m.Cols + col)
}

// Of is At for a batch of the same shape as the whole.
func (p Pieces) Of(b Batch, index int) (piece Batch, offset Bytes) {
	row, col := p.Corner(index)
	return b.Block(row, col, min(p.rows, b.Rows-row), min(p.cols, b.Cols-col)), b.DType.Bytes(row*b.Cols + col)
}

// FloatAt reads an element of either floating-point type.
func (m Matrix) FloatAt(row, col int) float64 {
	if m.DType == Float32 {
		return float64(*(*float32)(m.At(row, col)))
	}
	return *(*float64)(m.At(row, col))
}

// SetFloat writes an element of either floating-point type.
func (m Matrix) SetFloat(row, col int, value float64) {
	if m.DType == Float32 {
		*(*float32)(m.At(row, col)) = float32(value)
	} else {
		*(*float64)(m.At(row, col)) = value
	}
}
