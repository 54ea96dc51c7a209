// Package sorting sorts keys, and what travels with them. Its contract is that of cuferry_sort in cuferry.h.
//
// A row is a key with its value and position. Lines that fit are sorted in one go, in a core's cache or a GPU's memory,
// and short ones many at a time. A longer line is first partitioned into pieces that fit, each a range of keys, straight
// to where the result will be; each piece is then sorted where it lies.
package sorting

import (
	"cmp"
	"math"
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
	"cuferry/kernels/cpu/radix"
)

// Options is cuferry_sort_options.
type Options struct {
	Descending, NaNFirst bool
	BeginBit, EndBit     int
	HasAxis              bool
	Axis                 int
}

// Arrays is the arguments of cuferry_sort. All but Keys may be nil.
type Arrays struct {
	Keys, Values                          *array.View
	SortedKeys, SortedValues, Permutation *array.View
}

// problem is a job whose arguments are known to be right.
type problem struct {
	order radix.Order
	// The keys come first in both. An output that is not wanted has no memory, nor has the input of the permutation.
	in, out table
}

// Sort is the job of filling the outputs with the rows of each line in order.
func Sort(arrays Arrays, options Options) (pipeline.Job, error) {
	axis := -1
	if options.HasAxis {
		axis = options.Axis
	}
	axis, err := arrays.Keys.Axis(axis)
	if err == nil {
		err = arrays.check(axis)
	}
	if err != nil {
		return pipeline.Job{}, err
	}
	order, err := options.order(arrays.Keys)
	if err != nil {
		return pipeline.Job{}, err
	}
	p, axes := problem{order: order}, axesOf(cmp.Or(arrays.SortedKeys, arrays.SortedValues, arrays.Permutation), axis)
	var job pipeline.Job
	for _, pair := range [][2]*array.View{
		{arrays.Keys, arrays.SortedKeys}, {arrays.Values, arrays.SortedValues}, {nil, arrays.Permutation},
	} {
		in, out := pair[0], pair[1]
		if in == nil && out == nil {
			continue
		}
		p.in, p.out = append(p.in, columnOf(in, out, axes)), append(p.out, columnOf(out, in, axes))
		if out != nil {
			job.Outputs = append(job.Outputs, *out)
		}
		// An array that is sorted in place counts as an output alone: it may overlap nothing else.
		if in != nil && !p.inPlace(len(p.in)-1) {
			job.Inputs = append(job.Inputs, *in)
		}
	}
	overwriting := false
	job.Cost, job.CPU, job.Final = p.cost(), p.onCPU, func(error) bool { return overwriting }
	job.GPU = func(limits pipeline.Limits) pipeline.Plan { return p.onGPU(limits, &overwriting) }
	return job, nil
}

// axesOf returns the axes of a view from the coarsest to the finest, so that consecutive lines lie close together, but
// with the given one last.
func axesOf(v *array.View, last int) (axes []int) {
	for axis := range v.Shape {
		if axis != last {
			axes = append(axes, axis)
		}
	}
	step := func(axis int) array.Bytes { return max(v.Strides[axis], -v.Strides[axis]) }
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(step(b), step(a)) })
	// Copies take evenly spaced lines at a time. Where those are few and short, the longest axis is the better finest.
	const leastCopy = 128
	if b := columnOf(v, nil, append(axes, last)); len(b.Outer) > 0 && b.Inner.Length*b.Cols < leastCopy {
		slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(v.Shape[a], v.Shape[b]) })
	}
	return append(axes, last)
}

func (a Arrays) check(axis int) error {
	for _, v := range []*array.View{a.Values, a.SortedKeys, a.SortedValues, a.Permutation} {
		if v != nil && !slices.Equal(v.Shape, a.Keys.Shape) {
			return status.Errorf(status.BadArgument, "%s has %s elements and %s has %s; they must have the same shape.",
				a.Keys.Name, a.Keys.Dims(), v.Name, v.Dims())
		}
	}
	switch {
	case a.Keys.DType.IsComplex():
		return status.Errorf(status.BadType, "%s is %v; keys are integers, float32 or float64.",
			a.Keys.Name, a.Keys.DType)
	case (a.Values == nil) != (a.SortedValues == nil):
		return status.Errorf(status.BadArgument, "values and sorted_values go together. Give both layouts or neither.")
	case a.Values != nil && a.Values.DType.Size() > 8:
		return status.Errorf(status.BadType, "%s is %v; values have 1, 2, 4 or 8 bytes. Ask for the permutation "+
			"instead.", a.Values.Name, a.Values.DType)
	case a.SortedKeys == nil && a.SortedValues == nil && a.Permutation == nil:
		return status.Errorf(status.BadArgument, "there is no output. Give sorted_keys, sorted_values or permutation.")
	}
	for _, pair := range [][2]*array.View{{a.Keys, a.SortedKeys}, {a.Values, a.SortedValues}} {
		if in, out := pair[0], pair[1]; out != nil && out.DType != in.DType {
			return status.Errorf(status.BadType, "%s is %v, but %s is %v; they must be the same.",
				out.Name, out.DType, in.Name, in.DType)
		}
	}
	return checkPermutation(a.Permutation, axis)
}

func checkPermutation(v *array.View, axis int) error {
	if v == nil {
		return nil
	}
	highest, known := map[array.DType]int64{
		array.Int32: math.MaxInt32, array.Uint32: math.MaxUint32,
		array.Int64: math.MaxInt64, array.Uint64: math.MaxInt64,
	}[v.DType]
	switch {
	case !known:
		return status.Errorf(status.BadType, "%s is %v; it must be int32, uint32, int64 or uint64.", v.Name, v.DType)
	case int64(v.Shape[axis]-1) > highest:
		return status.Errorf(status.BadType, "%s is %v, which cannot number %d keys. Use int64.",
			v.Name, v.DType, v.Shape[axis])
	}
	return nil
}

func (o Options) order(keys *array.View) (radix.Order, error) {
	width, end := 8*int(keys.DType.Size()), o.EndBit
	if end == 0 {
		end = width
	}
	unsigned := slices.Contains([]array.DType{array.Uint8, array.Uint16, array.Uint32, array.Uint64}, keys.DType)
	switch {
	case o.BeginBit < 0 || o.BeginBit >= end || end > width:
		return radix.Order{}, status.Errorf(status.BadArgument, "the bit range is %d to %d; for %v keys it must have "+
			"0 <= begin < end <= %d.", o.BeginBit, end, keys.DType, width)
	case end-o.BeginBit < width && !unsigned:
		return radix.Order{}, status.Errorf(status.BadArgument, "a bit range needs unsigned keys, and %s is %v.",
			keys.Name, keys.DType)
	}
	all, sign := ones(width), uint64(1)<<(width-1)
	order := radix.Order{
		Float: keys.DType == array.Float32 || keys.DType == array.Float64,
		Mask:  ones(end) &^ ones(o.BeginBit),
	}
	switch {
	case order.Float && o.Descending:
		order.Flip = sign
	case o.Descending:
		order.Flip = all
	}
	if !order.Float && !unsigned {
		order.Flip ^= sign
	}
	if !o.NaNFirst {
		order.NaN = all
	}
	return order, nil
}

func ones(bits int) uint64 { return math.MaxUint64 >> (64 - bits) }

const (
	// partitionSeconds and sortSeconds are roughly what one core takes for a row, to move it to its piece and to sort it there.
	partitionSeconds, sortSeconds = 7e-9, 9e-9
	// sweepInstructions is what a GPU spends on a row for each byte of the key, waiting for memory included.
	sweepInstructions = 200
)

func (p problem) cost() device.Cost {
	rows, seconds, passes := float64(p.in.rows()), partitionSeconds+sortSeconds, float64(p.in[0].size())
	if p.in.lines() > 1 && p.in.length() <= longLine {
		seconds, passes = sortSeconds, passes+2
	}
	return device.Cost{
		CPUSeconds: rows * seconds, GPUInstructions: rows * passes * sweepInstructions,
		Moved: p.in.hostBytes() + p.out.hostBytes(),
	}
}

// inPlace reports whether a column's output is its input.
func (p problem) inPlace(column int) bool {
	in, out := p.in[column], p.out[column]
	return in.stored && in.Origin == out.Origin && in.Space == out.Space && (in.Cols == 1 || in.ColStride == out.ColStride) &&
		in.Inner == out.Inner && slices.Equal(in.Outer, out.Outer)
}

// overwrites returns the copies that put a result into those host arrays that are sorted in place.
func (p problem) overwrites(result table) (all []pipeline.Overwrite) {
	for i, out := range p.out {
		if p.inPlace(i) && !out.OnGPU() {
			all = append(all, pipeline.Overwrite{To: out.Batch, From: result[i].Batch})
		}
	}
	return all
}
