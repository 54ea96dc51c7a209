package bispectrum

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

// memory is the scratch that one attempt at a job has borrowed.
type memory struct {
	call  *pipeline.Call
	loans []pipeline.Scratch
}

// borrow returns values that hold anything, and last until release.
func borrow[T any](m *memory, count int) ([]T, error) {
	var value T
	loan, err := m.call.Scratch(array.Bytes(count) * array.Bytes(unsafe.Sizeof(value)))
	if err != nil {
		return nil, err
	}
	m.loans = append(m.loans, loan)
	return unsafe.Slice((*T)(loan.Base), count), nil
}

func (m *memory) release() {
	for _, loan := range m.loans {
		loan.Release()
	}
	m.loans = nil
}

// tabulate calls set for every index of a table of sines or the like, on all threads if it is long.
func (m *memory) tabulate(count int, set func(i int)) error {
	const piece, secondsEach = 4096, 40e-9
	work := pipeline.Work{Chunks: array.CeilDiv(count, piece), Seconds: float64(count) * secondsEach}
	return m.call.Parallel(work, func(_ *pipeline.Worker, chunk int) error {
		indices := span{0, count}.piece(chunk, piece)
		for i := indices.first; i < indices.end(); i++ {
			set(i)
		}
		return nil
	})
}

// asRow describes values for a copy or a transfer.
func asRow[T int | float64](values []T) array.Matrix {
	return array.Dense(unsafe.Pointer(unsafe.SliceData(values)), array.Float64, 1, len(values))
}

// floatsOf returns the start of a worker's scratch.
func floatsOf(w *pipeline.Worker, count int) []float64 {
	return unsafe.Slice((*float64)(w.Scratch), count)
}
