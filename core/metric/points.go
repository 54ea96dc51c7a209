package metric

import (
	"math"

	"cuferry/core/array"
	"cuferry/kernels/cpu/taps"
	"cuferry/kernels/cuda"
)

// Points is a set where it lies, and what is made of its values as they are read. Integers, and rows that are only
// scaled, so need no copy. Nor does any set in GPU memory.
type Points struct {
	array.Matrix
	// change, if set, is applied to each stretch of a row on the host.
	change func(values []float64, row, col int)
	// On the GPU the values are scaled, and their rows transformed if there is a transform. Whitened rows are scaled last.
	scaling   scaling
	transform *transform
	// deferred says that the rows are in host memory, and that their transform waits until the device is known.
	deferred bool
	// packing, if there is one, is all that is done to the rows.
	packing packing
}

// serveAs reports whether kernels of that type can take the values as they are.
func (s Points) serveAs(working array.DType) bool {
	return s.change == nil && s.transform == nil && s.packing == noPacking && s.DType == working
}

// narrowBytes returns the size of a host set of small integers that is worth widening on the GPU, and else 0.
// In float64 it would take four or eight times as long to cross the bus.
func (s Points) narrowBytes() array.Bytes {
	const leastValues = 1 << 17
	if s.OnGPU() || s.DType.Size() > 2 || s.Rows*s.Cols < leastValues || s.change != nil || s.packing != noPacking {
		return 0
	}
	return s.Bytes()
}

// scaled returns the set with another scaling.
func (s Points) scaled(by scaling) Points {
	scaled := by.of(s.Matrix)
	scaled.transform = s.transform
	return scaled
}

// rowsFrom returns that many of the rows.
func (s Points) rowsFrom(top, rows int) Points {
	if change := s.change; change != nil {
		s.change = func(values []float64, row, col int) { change(values, top+row, col) }
	}
	s.Matrix = s.Block(top, 0, rows, s.Cols)
	return s
}

// load fills values from a row, starting at a column.
func (s Points) load(values []float64, row, col int) {
	if s.deferred {
		panic("the host read points whose transform is deferred")
	}
	s.Load(values, row, col)
	if s.change != nil {
		s.change(values, row, col)
	}
}

// scaling multiplies columns by powers of two, which is exact.
type scaling struct {
	// exponents has one for each column, or is nil. All columns are multiplied by 2^common as well.
	exponents []int32
	common    int
	// zeroOverflow makes 0 of a finite value whose product is not.
	zeroOverflow bool
	// floor makes 0 of any product below it.
	floor float64
}

// dropped is the exponent of a column that counts for nothing, whatever it holds.
const dropped = cuda.PointsDropped

func (c scaling) of(set array.Matrix) Points {
	switch {
	case c.exponents == nil && c.common == 0 && c.floor == 0:
		return Points{Matrix: set}
	case c.exponents == nil && !c.zeroOverflow:
		factor := math.Ldexp(1, c.common)
		return Points{Matrix: set, scaling: c, change: func(values []float64, _, _ int) {
			taps.Scale(values, values, factor)
			c.applyFloor(values)
		}}
	default:
		return Points{Matrix: set, scaling: c, change: c.apply}
	}
}

func (c scaling) apply(values []float64, _, first int) {
	for k, v := range values {
		var own int32
		if c.exponents != nil {
			own = c.exponents[first+k]
		}
		scaled := 0.0
		switch exponent := int(own) + c.common; {
		case -1022 <= exponent && exponent <= 1023:
			scaled = v * math.Float64frombits(uint64(exponent+1023)<<52)
		case own != dropped:
			scaled = math.Ldexp(v, exponent)
		}
		if c.zeroOverflow && math.Abs(scaled) > math.MaxFloat64 && v-v == 0 {
			scaled = 0
		}
		values[k] = scaled
	}
	c.applyFloor(values)
}

func (c scaling) applyFloor(values []float64) {
	floor := math.Float64bits(c.floor)
	for k := 0; k < len(values) && floor > 0; k++ {
		bits := math.Float64bits(values[k])
		if bits&^(1<<63) < floor { // magnitudes order as their bits do, and this needs no branch
			bits = 0
		}
		values[k] = math.Float64frombits(bits)
	}
}

// exponentOf returns e such that a finite value other than zero is from 2^(e-1) up to 2^e in magnitude.
func exponentOf(value float64) int {
	_, exponent := math.Frexp(value)
	return exponent
}
