package distance

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
)

// rowOf returns a contiguous row.
func rowOf[T any](m array.Matrix, row int) []T { return unsafe.Slice((*T)(m.At(row, 0)), m.Cols) }

// valueAt reads an element of either floating-point type.
func valueAt(m array.Matrix, row, col int) float64 { return valueOf(m.At(row, col), m.DType) }

func valueOf(at unsafe.Pointer, dtype array.DType) float64 {
	if dtype == array.Float32 {
		return float64(*(*float32)(at))
	}
	return *(*float64)(at)
}

func setValue(at unsafe.Pointer, dtype array.DType, value float64) {
	if dtype == array.Float32 {
		*(*float32)(at) = float32(value)
	} else {
		*(*float64)(at) = value
	}
}

// load fills values from a row of m, starting at a column.
func load(values []float64, m array.Matrix, row, col int) {
	if m.DType == array.Float32 {
		loadAs[float32](values, m.At(row, col), m.ColStride)
	} else {
		loadAs[float64](values, m.At(row, col), m.ColStride)
	}
}

func loadAs[T pairs.Float](values []float64, from unsafe.Pointer, step array.Bytes) {
	for k := range values {
		values[k] = float64(*(*T)(unsafe.Add(from, array.Bytes(k)*step)))
	}
}

// store rounds values into a contiguous row.
func store(m array.Matrix, row int, values []float64) {
	if m.DType == array.Float64 {
		copy(rowOf[float64](m, row), values)
		return
	}
	to := rowOf[float32](m, row)
	for k, v := range values {
		to[k] = float32(v)
	}
}

// weightedSum returns the sum of a[k] b[k], or without b of a[k]. Like every sum here it goes in runs.
func weightedSum(a, b []float64) (total float64) {
	for first := 0; first < len(a); first += pairs.Run {
		var sum float64
		run := a[first:min(first+pairs.Run, len(a))]
		if b == nil {
			for _, v := range run {
				sum += v
			}
		} else {
			for k, v := range b[first:][:len(run)] {
				sum += v * run[k]
			}
		}
		total += sum
	}
	return total
}

// addMultiple adds factor times from to to.
func addMultiple(to []float64, factor float64, from []float64) {
	for k, v := range from[:len(to)] {
		to[k] += factor * v
	}
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
