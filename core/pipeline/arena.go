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
func Allocate[T any](a *Arena, count int) ([]T, error) {
	m, err := a.Matrix(array.Uint8, count, int(array.SizeOf[T]()))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(m.Base), count), nil
}

// Matrix returns a dense matrix.
func (a *Arena) Matrix(dtype array.DType, rows, cols int) (array.Matrix, error) {
	scratch, err := a.Call.Scratch(dtype.Bytes(rows * cols))
	if err != nil {
		return array.Matrix{}, err
	}
	a.taken = append(a.taken, scratch)
	return array.Dense(scratch.Base, dtype, rows, cols), nil
}

// Release gives it all back.
func (a *Arena) Release() {
	for _, scratch := range a.taken {
		scratch.Release()
	}
	a.taken = nil
}
