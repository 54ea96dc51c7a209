package pipeline

import (
	"unsafe"

	"cuferry/core/array"
)

// Arena is scratch memory that is given back all at once. It may hold anything when it is taken.
type Arena struct {
	Call  *Call
	taken []Scratch
}

// Allocate returns values of a type that holds no pointers.
func Allocate[T any](l *Arena, count int) ([]T, error) {
	var value T
	m, err := l.Matrix(array.Uint8, count, int(unsafe.Sizeof(value)))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(m.Base), count), nil
}

// Matrix returns a dense matrix.
func (l *Arena) Matrix(dtype array.DType, rows, cols int) (array.Matrix, error) {
	scratch, err := l.Call.Scratch(dtype.Bytes(rows * cols))
	if err != nil {
		return array.Matrix{}, err
	}
	l.taken = append(l.taken, scratch)
	return array.Dense(scratch.Base, dtype, rows, cols), nil
}

// Release ends all the loans.
func (l *Arena) Release() {
	for _, scratch := range l.taken {
		scratch.Release()
	}
	l.taken = nil
}
