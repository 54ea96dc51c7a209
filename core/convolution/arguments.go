package convolution

import (
	"slices"
	"strings"

	"cuferry/core/array"
	"cuferry/core/status"
)

// Options is cuferry_convolve_options.
type Options struct {
	Method, Mode string
	Start        int
	Correlate    bool
	// Axis counts from the end if it is negative.
	Axis int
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

// Result describes the output of Convolve for a mode or, without one, the full result from the start on.
func Result(a, b array.View, options Options) (array.View, error) {
	wanted, err := options.check(a, b)
	if err != nil {
		return array.View{}, err
	}
	if wanted.start < 0 || wanted.start > wanted.full {
		return array.View{}, status.Errorf(status.BadArgument, "start is %d, but the full result has %d values.",
			wanted.start, wanted.full)
	}
	shape := slices.Clone(a.Shape)
	shape[wanted.axis] = wanted.length
	return array.Result(resultType(a.DType, b.DType), shape, a, b), nil
}

func resultType(a, b array.DType) array.DType {
	fitsSingle := func(t array.DType) bool { return t.Real() == array.Float32 || t.Size() <= 2 }
	switch single, isComplex := fitsSingle(a) && fitsSingle(b), a.IsComplex() || b.IsComplex(); {
	case a.IsInteger() && b.IsInteger():
		return array.Int64
	case isComplex && single:
		return array.Complex64
	case isComplex:
		return array.Complex128
	case single:
		return array.Float32
	default:
		return array.Float64
	}
}

// request is what the options ask of two inputs. Without a mode, the output may be shorter than length.
type request struct {
	method              method
	mode                string
	axis                int
	start, length, full int
}

func (o Options) check(a, b array.View) (r request, err error) {
	var known bool
	r.method, known = methods[strings.ToLower(o.Method)]
	mode := modes[strings.ToLower(o.Mode)]
	switch {
	case len(a.Shape) == 0:
		return r, status.Errorf(status.BadArgument, "%s must have at least 1 dimension, not 0.", a.Name)
	case len(b.Shape) != 1:
		return r, status.Errorf(status.BadArgument, "%s must have 1 dimension, not %d.", b.Name, len(b.Shape))
	case !known:
		return r, status.Errorf(status.BadArgument, "the method %q is unknown. Choose auto, direct or fft.", o.Method)
	case mode == nil && o.Mode != "":
		return r, status.Errorf(status.BadArgument, "the mode %q is unknown. Choose full, same or valid.", o.Mode)
	case mode != nil && o.Start != 0:
		return r, status.Errorf(status.BadArgument, "give a start or the mode %q, not both.", o.Mode)
	}
	if r.axis, err = a.Axis(o.Axis); err != nil {
		return r, err
	}
	r.mode, r.full = o.Mode, FullLength(a.Shape[r.axis], b.Len())
	if r.start, r.length = o.Start, r.full-o.Start; mode != nil && r.full > 0 {
		r.start, r.length = mode(a.Shape[r.axis], b.Len())
	}
	return r, nil
}

func (r request) checkOutput(a, out array.View) error {
	if len(out.Shape) != len(a.Shape) || !slices.Equal(out.Shape[:r.axis], a.Shape[:r.axis]) ||
		!slices.Equal(out.Shape[r.axis+1:], a.Shape[r.axis+1:]) {
		where := "along the axis"
		if r.axis == len(a.Shape)-1 {
			where = "in their last length"
		}
		return status.Errorf(status.BadArgument, "%s is %s and %s is %s; they may differ only %s.",
			out.Name, out.Dims(), a.Name, a.Dims(), where)
	}
	switch length := out.Shape[r.axis]; {
	case r.mode != "" && length != r.length:
		return status.Errorf(status.BadArgument, "%s has %d values for each signal, but the result has %d.",
			out.Name, length, r.length)
	case r.start < 0 || length > r.length:
		return status.Errorf(status.BadArgument, "%s asks for %d values from index %d, but the full result has %d.",
			out.Name, length, r.start, r.full)
	}
	return nil
}

func checkTypes(a, b, out array.View) error {
	for _, in := range []array.View{a, b} {
		switch {
		case out.DType.IsInteger() && out.DType != array.Int64:
			return status.Errorf(status.BadType, "%s is %v; an integer result must be int64.", out.Name, out.DType)
		case out.DType.IsInteger() && !in.DType.IsInteger(), in.DType.IsComplex() && !out.DType.IsComplex():
			return status.Errorf(status.BadType, "%s is %v, which cannot hold the result, since %s is %v.",
				out.Name, out.DType, in.Name, in.DType)
		}
	}
	return nil
}
