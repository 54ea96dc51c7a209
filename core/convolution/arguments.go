package convolution

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"cuferry/core/array"
	"cuferry/core/status"
)

// Options is cuferry_convolve_options.
type Options struct {
	Method, Mode, Boundary, Precision string
	Correlate                         bool
	// Axes count from the end if they are negative. Without any, they are the last ones.
	Axes          []int
	Start         int
	Starts, Steps [rank]int
	// Fill is the value of a constant boundary.
	Fill complex128
}

// Filter is the arrays that make up one filter, or a bank of them.
type Filter struct {
	arrays          []array.View
	bank, separable bool
	err             error
}

// Single is the filter of cuferry_convolve.
func Single(b array.View) Filter { return Filter{arrays: []array.View{b}} }

// Bank has a filter at each index of its first axis.
func Bank(bank array.View) Filter { return Filter{arrays: []array.View{bank}, bank: true} }

// Separable is the outer product of up to three vectors.
func Separable(b0 array.View, b1, b2 *array.View) Filter {
	f := Filter{arrays: []array.View{b0}, separable: b1 != nil}
	for _, vector := range []*array.View{b1, b2} {
		if vector != nil {
			f.arrays = append(f.arrays, *vector)
		}
	}
	for _, v := range f.arrays {
		if len(v.Shape) != 1 {
			f.err = status.BadArgumentf("%s must have 1 dimension, not %d.", v.Name, len(v.Shape))
		}
	}
	if b1 == nil && b2 != nil {
		f.err = status.BadArgumentf("%s is given without b1. Only the last vectors may be left out.", b2.Name)
	}
	return f
}

// lengths returns those of one filter.
func (f Filter) lengths() (lengths []int, err error) {
	b := f.arrays[0]
	switch dims := len(b.Shape); {
	case f.err != nil:
		return nil, f.err
	case f.separable:
		for _, v := range f.arrays {
			lengths = append(lengths, v.Len())
		}
		_, err = array.Describe("the product of the vectors", array.Layout{DType: array.Complex128, Shape: lengths})
		return lengths, err
	case f.bank && (dims < 2 || dims > rank+1):
		return nil, status.BadArgumentf("%s must have 2 to %d dimensions, of which the first counts the filters, not %d.", b.Name, rank+1, dims)
	case f.bank:
		return b.Shape[1:], nil
	case dims < 1 || dims > rank:
		return nil, status.BadArgumentf("%s must have 1 to %d dimensions, not %d.", b.Name, rank, dims)
	}
	return b.Shape, nil
}

var methods = map[string]method{"": auto, "auto": auto, "direct": direct, "fft": byFFT}

// modes give the start and length of their part of the full result, for n samples and m taps.
var modes = map[string]func(n, m int) (start, length int){
	"full":         func(n, m int) (int, int) { return 0, n + m - 1 },
	"same":         func(n, m int) (int, int) { return (m - 1) / 2, n },
	"valid":        func(n, m int) (int, int) { return min(n, m) - 1, max(n-m, m-n) + 1 },
	"matlab same":  func(n, m int) (int, int) { return m / 2, n },
	"matlab valid": func(n, m int) (int, int) { return m - 1, max(n-m+1, 0) },
}

// FullLength returns the length of the full result.
func FullLength(signal, filter int) int {
	if signal <= 0 || filter <= 0 {
		return 0
	}
	return signal + filter - 1
}

// request is what the options ask of the inputs.
type request struct {
	method   method
	boundary boundary
	fill     complex128
	single   bool
	mode     string
	// axes are those of the signal that are filtered. The rest has a number for each of them, from the first on.
	axes              []int
	start, step, full vec
	// shape is the result's. Without a mode, the output may be shorter along the filtered axes.
	shape []int
}

func (o Options) check(a array.View, f Filter) (r request, err error) {
	taps, err := f.lengths()
	switch {
	case len(a.Shape) == 0:
		return r, status.BadArgumentf("%s must have at least 1 dimension, not 0.", a.Name)
	case err != nil:
		return r, err
	case len(taps) > len(a.Shape):
		return r, status.BadArgumentf("the filter has %d axes, but %s has only %d. Add axes of length 1 to %s, or use a filter with fewer axes.",
			len(taps), a.Name, len(a.Shape), a.Name)
	}
	if r, err = o.words(); err != nil {
		return r, err
	}
	if r.axes, err = o.filtered(a, len(taps)); err != nil {
		return r, err
	}
	if err := r.measure(o, a, taps); err != nil {
		return r, err
	}
	if f.bank {
		r.shape = slices.Insert(r.shape, 0, f.arrays[0].Shape[0])
	}
	if len(r.shape) > array.MaxDims {
		return r, status.BadArgumentf("the result would have %d dimensions, and an array has at most %d.", len(r.shape), array.MaxDims)
	}
	return r, nil
}

func (o Options) words() (r request, err error) {
	method, isMethod := methods[strings.ToLower(o.Method)]
	boundary, isBoundary := boundaries[strings.ToLower(o.Boundary)]
	precision, badPrecision := array.ParsePrecision(o.Precision)
	switch r = (request{method: method, boundary: boundary, single: precision == array.Single, mode: strings.ToLower(o.Mode)}); {
	case !isMethod:
		return r, status.BadArgumentf("the method %q is unknown. Choose auto, direct or fft.", o.Method)
	case modes[r.mode] == nil && o.Mode != "":
		return r, status.BadArgumentf("the mode %q is unknown. Choose full, same or valid.", o.Mode)
	case !isBoundary:
		return r, status.BadArgumentf("the boundary %q is unknown. Choose constant, reflect, mirror, nearest or wrap.", o.Boundary)
	case badPrecision != nil:
		return r, badPrecision
	case boundary == constant:
		r.fill = o.Fill
	}
	return r, nil
}

// filtered returns the axes of a, counted from 0, for a filter of that many.
func (o Options) filtered(a array.View, count int) (axes []int, err error) {
	if len(o.Axes) > 0 && len(o.Axes) != count {
		return nil, status.BadArgumentf("the filter has %s, but the options name %s of %s. Name one for each axis of the filter.",
			status.Count(count, "axis", "axes"), status.Count(len(o.Axes), "axis", "axes"), a.Name)
	}
	axes = make([]int, count)
	for i := range axes {
		if axes[i] = len(a.Shape) - count + i; len(o.Axes) > 0 {
			axes[i], err = a.Axis(o.Axes[i])
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(axes[:i], axes[i]) {
			return nil, status.BadArgumentf("axis %d of %s is repeated. Each axis of the filter needs a different one.", axes[i], a.Name)
		}
	}
	return axes, nil
}

// measure works out which values of the full result are wanted.
func (r *request) measure(o Options, a array.View, taps []int) error {
	switch r.start, r.shape = o.Starts, slices.Clone(a.Shape); {
	case r.mode != "" && (o.Start != 0 || r.start != vec{}):
		return status.BadArgumentf("give a start or the mode %q, not both.", o.Mode)
	case o.Start != 0 && (len(taps) > 1 || r.start != vec{}):
		return status.BadArgumentf("start is for a filter of one axis, and cannot be combined with starts. Give only starts.")
	}
	r.start[0] += o.Start
	var samples vec
	covers, isCovered := true, true
	for i, m := range taps {
		n := a.Shape[r.axes[i]]
		r.step[i], r.full[i] = cmp.Or(o.Steps[i], 1), FullLength(n, m)
		samples[i], covers, isCovered = n, covers && n >= m, isCovered && n <= m
		length := r.full[i] - r.start[i]
		switch {
		case r.step[i] < 1:
			return status.BadArgumentf("a step is %d; it must be at least 1.", r.step[i])
		case r.start[i] < 0 || length < 0:
			return status.BadArgumentf("start is %d, but the full result has %d values.", r.start[i], r.full[i])
		case r.mode != "" && length > 0:
			r.start[i], length = modes[r.mode](n, m)
		}
		r.step[i] = min(r.step[i], max(length, 1))
		r.shape[r.axes[i]] = array.CeilDiv(length, r.step[i])
	}
	if r.mode == "valid" && !covers && !isCovered && !slices.Contains(r.full[:len(taps)], 0) {
		return status.BadArgumentf("the mode valid needs one input to be at least as long as the other along every filtered axis, but "+
			"%s is %s there and the filter is %s.", a.Name, array.View{Shape: slices.Clone(samples[:len(taps)])}.Dims(), array.View{Shape: taps}.Dims())
	}
	return nil
}

// Result describes the output of Convolve for a mode or, without one, the full result from the start on.
func Result(a array.View, f Filter, options Options) (array.View, error) {
	wanted, err := options.check(a, f)
	if err != nil {
		return array.View{}, err
	}
	inputs := append([]array.View{a}, f.arrays...)
	return array.Result(wanted.resultType(inputs), wanted.shape, inputs...), nil
}

func (r request) resultType(inputs []array.View) array.DType {
	integers, narrow, isComplex := true, true, imag(r.fill) != 0
	for _, v := range inputs {
		integers, isComplex = integers && v.DType.IsInteger(), isComplex || v.DType.IsComplex()
		narrow = narrow && (v.DType.Real() == array.Float32 || v.DType.Size() <= 2)
	}
	if integers && !r.single && isWhole(r.fill) {
		return array.Int64
	}
	return floatType(r.single || (narrow && !integers), isComplex)
}

func floatType(single, isComplex bool) array.DType {
	switch {
	case isComplex && single:
		return array.Complex64
	case isComplex:
		return array.Complex128
	case single:
		return array.Float32
	}
	return array.Float64
}

func isWhole(v complex128) bool {
	return imag(v) == 0 && real(v) == math.Trunc(real(v)) && math.Abs(real(v)) <= 1<<53
}

func (r request) checkOutput(a, out array.View) error {
	leading := len(r.shape) - len(a.Shape)
	fits := len(out.Shape) == len(r.shape)
	for axis := 0; axis < len(r.shape) && fits; axis++ {
		fits = out.Shape[axis] == r.shape[axis] || slices.Contains(r.axes, axis-leading)
	}
	switch where := "along the axis"; {
	case fits:
	case leading > 0 || len(r.axes) > 1:
		return out.CheckShape(r.shape...)
	default:
		if r.axes[0] == len(a.Shape)-1 {
			where = "in the length of their last axis"
		}
		return status.BadArgumentf("%s is %s and %s is %s; they may differ only %s.", out.Name, out.Dims(), a.Name, a.Dims(), where)
	}
	for i, axis := range r.axes {
		switch length, most := out.Shape[leading+axis], r.shape[leading+axis]; {
		case r.mode != "" && length != most && len(r.axes) > 1:
			return out.CheckShape(r.shape...)
		case r.mode != "" && length != most:
			return status.BadArgumentf("%s has %d values for each signal, but the result has %d.", out.Name, length, most)
		case length > most:
			return status.BadArgumentf("%s asks for %d values from index %d, but the full result has %d, which leaves %d.",
				out.Name, length, r.start[i], r.full[i], most)
		}
	}
	return nil
}

func (r request) checkTypes(inputs []array.View, out array.View) error {
	refusal := func(name string, value any) error {
		return status.Errorf(status.BadType, "%s is %v, which cannot hold the result, since %s is %v.", out.Name, out.DType, name, value)
	}
	integer := out.DType.IsInteger()
	if integer && out.DType != array.Int64 {
		return status.Errorf(status.BadType, "%s is %v; an integer result must be int64.", out.Name, out.DType)
	}
	for _, in := range inputs {
		if (integer && !in.DType.IsInteger()) || (in.DType.IsComplex() && !out.DType.IsComplex()) {
			return refusal(in.Name, in.DType)
		}
	}
	switch {
	case imag(r.fill) != 0 && !out.DType.IsComplex():
		return refusal("cval", r.fill)
	case integer && !isWhole(r.fill):
		return refusal("cval", real(r.fill))
	case integer && r.single:
		return refusal("the precision", "single")
	}
	return nil
}
