package sorting

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/radix"
)

// span is some consecutive rows.
type span struct{ first, rows int }

// part returns the index-th of the parts of that many rows into which s is cut.
func (s span) part(index, rows int) span {
	return span{s.first + index*rows, min(rows, s.rows-index*rows)}
}

// column is one array of a table. One without memory reads as the rows' numbers, and is not written.
type column struct{ radix.Column }

// columnOf describes a view or, if that is nil, a column without memory whose elements are the size of the other's.
func columnOf(v, other *array.View) column {
	if v == nil {
		return column{radix.Column{Size: int(other.DType.Size())}}
	}
	return column{radix.Column{Base: v.Base, Size: int(v.DType.Size()), Stride: int(v.Strides[0])}}
}

func (c column) stored() bool { return c.Base != nil }

// matrix describes some rows for copying, which minds only the size of a type.
func (c column) matrix(s span) array.Matrix {
	dtype := [...]array.DType{1: array.Uint8, 2: array.Uint16, 4: array.Uint32, 8: array.Uint64}[c.Size]
	return array.Matrix{
		Base: c.From(s.first).Base, DType: dtype, Rows: 1, Cols: s.rows, ColStride: array.Bytes(c.Stride),
	}
}

// copyTo puts some rows at the start of another column.
func (c column) copyTo(to radix.Column, s span) {
	if c.stored() {
		array.Copy(column{to}.matrix(span{0, s.rows}), c.matrix(s))
	} else {
		radix.Number(to, s.first, s.rows)
	}
}

// table is the keys and the arrays that travel with them: the values, the rows' numbers, both or neither.
type table []column

func (t table) sizes() (sizes []array.Bytes) {
	for _, c := range t {
		sizes = append(sizes, array.Bytes(c.Size))
	}
	return sizes
}

// matrices returns some rows of each column that has memory.
func (t table) matrices(s span) (matrices []array.Matrix) {
	for _, c := range t {
		if c.stored() {
			matrices = append(matrices, c.matrix(s))
		}
	}
	return matrices
}

// storedBytes returns the memory of one row.
func (t table) storedBytes() (bytes array.Bytes) {
	for _, c := range t {
		if c.stored() {
			bytes += array.Bytes(c.Size)
		}
	}
	return bytes
}

func memoryOf[T any](slice []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(slice)) }
