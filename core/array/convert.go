package array

import (
	"math"
	"slices"
	"unsafe"

	"cuferry/kernels/cpu/taps"
	"cuferry/kernels/cpu/widen"
)

// Load converts the elements of a row of real numbers, from a column on.
func (m Matrix) Load(to []float64, row, col int) {
	m.mustBeHost()
	switch at, step := m.At(row, col), m.ColStride; {
	case m.DType == Float64 && step == 8:
		copy(to, unsafe.Slice((*float64)(at), len(to)))
	case m.DType == Float32 && step == 4:
		taps.Widen(to, unsafe.Slice((*float32)(at), len(to)))
	case m.DType == Float16 && step == 2:
		widen.Halves(to, unsafe.Slice((*uint16)(at), len(to)))
	case m.DType == Float16 && len(to) >= leastPicked:
		loadHalves(to, at, step)
	case m.DType == Float16:
		for i := range to {
			to[i] = widen.Half(*(*uint16)(unsafe.Add(at, Bytes(i)*step)))
		}
	case step == -m.DType.Size() && len(to) > 1:
		Dense(m.At(row, col+len(to)-1), m.DType, 1, len(to)).Load(to, 0, 0)
		slices.Reverse(to)
	default:
		load(to, at, step, m.DType)
	}
}

// loadHalves first puts the elements side by side, from where they are converted a vector at a time.
func loadHalves(to []float64, from unsafe.Pointer, step Bytes) {
	var room [512]uint16
	for first := 0; first < len(to); first += len(room) {
		count := min(len(room), len(to)-first)
		gatherRow[[2]byte](unsafe.Pointer(&room), unsafe.Add(from, Bytes(first)*step), 2, step, count)
		widen.Halves(to[first:][:count], room[:count])
	}
}

// LoadIntegers widens the integers of a row, from a column on. A uint64 keeps its bits.
func (m Matrix) LoadIntegers(to []int64, row, col int) {
	m.mustBeHost()
	load(to, m.At(row, col), m.ColStride, m.DType)
}

func load[To float64 | int64](to []To, at unsafe.Pointer, step Bytes, dtype DType) {
	switch dtype {
	case Float64:
		loadAs[float64](to, at, step)
	case Float32:
		loadAs[float32](to, at, step)
	case Int8:
		loadSmall[int8](to, at, step)
	case Int16:
		loadSmall[int16](to, at, step)
	case Int32:
		loadSmall[int32](to, at, step)
	case Int64:
		loadAs[int64](to, at, step)
	case Uint8:
		loadSmall[uint8](to, at, step)
	case Uint16:
		loadSmall[uint16](to, at, step)
	case Uint32:
		loadAs[uint32](to, at, step)
	case Uint64:
		loadAs[uint64](to, at, step)
	default:
		panic("a load of " + dtype.String())
	}
}

func loadSmall[From widen.Integer, To float64 | int64](to []To, from unsafe.Pointer, step Bytes) {
	if wide, ok := any(to).([]float64); ok && step == SizeOf[From]() {
		widen.Integers(wide, unsafe.Slice((*From)(from), len(to)))
		return
	}
	loadAs[From](to, from, step)
}

type realNumber interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func loadAs[From, To realNumber](to []To, from unsafe.Pointer, step Bytes) {
	for ; len(to) > 4; to, from = to[4:], unsafe.Add(from, 4*step) {
		third := unsafe.Add(from, 2*step)
		to[0], to[1] = To(*(*From)(from)), To(*(*From)(unsafe.Add(from, step)))
		to[2], to[3] = To(*(*From)(third)), To(*(*From)(unsafe.Add(third, step)))
	}
	for i := range to {
		to[i] = To(*(*From)(unsafe.Add(from, Bytes(i)*step)))
	}
}

// Store rounds values into a row of float32, float64 or int64, from a column on.
func (m Matrix) Store(from []float64, row, col int) { m.StoreScaled(from, row, col, 1) }

// StoreScaled is Store of the values times a factor.
func (m Matrix) StoreScaled(from []float64, row, col int, factor float64) {
	m.mustBeHost()
	switch at, step := m.At(row, col), m.ColStride; {
	case m.DType == Float32 && step == 4:
		taps.Narrow(unsafe.Slice((*float32)(at), len(from)), from, factor)
	case m.DType == Float64 && step == 8:
		taps.Scale(unsafe.Slice((*float64)(at), len(from)), from, factor)
	case m.DType == Float32:
		storeAs[float32](at, step, from, factor)
	case m.DType == Float64:
		storeAs[float64](at, step, from, factor)
	case m.DType == Int64:
		for i, v := range from {
			*(*int64)(unsafe.Add(at, Bytes(i)*step)) = int64(math.RoundToEven(v * factor))
		}
	default:
		panic("a store of " + m.DType.String())
	}
}

func storeAs[T float32 | float64](to unsafe.Pointer, step Bytes, from []float64, factor float64) {
	for i, v := range from {
		*(*T)(unsafe.Add(to, Bytes(i)*step)) = T(v * factor)
	}
}

// Real returns the real parts of a matrix, over the same memory.
func (m Matrix) Real() Matrix {
	m.DType = m.DType.Real()
	return m
}

// Imag returns the imaginary parts of a complex matrix that is not empty.
func (m Matrix) Imag() Matrix {
	m.Base = unsafe.Add(m.Base, m.DType.Real().Size())
	return m.Real()
}

// Row describes a slice as one row of float64.
func Row(values []float64) Matrix {
	return Dense(unsafe.Pointer(unsafe.SliceData(values)), Float64, 1, len(values))
}

// Raw describes a slice of values without pointers as one row of bytes, for a copy or a transfer.
func Raw[T any](values []T) Matrix {
	return Dense(unsafe.Pointer(unsafe.SliceData(values)), Uint8, 1, len(values)*int(SizeOf[T]()))
}

// SizeOf returns the size of a value of a type.
func SizeOf[T any]() Bytes {
	var value T
	return Bytes(unsafe.Sizeof(value))
}

// RowOf returns a contiguous row in host memory, whose elements are of the size of T.
func RowOf[T any](m Matrix, row int) []T { return unsafe.Slice((*T)(m.At(row, 0)), m.Cols) }
