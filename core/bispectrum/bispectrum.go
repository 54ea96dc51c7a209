// Package bispectrum computes the bispectra of a signal's windows, their mean and the bicoherence. Its contract is
// that of cuferry_bispectrum in cuferry.h.
package bispectrum

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// Arrays is a call's arrays. Those left out are nil.
type Arrays struct {
	X, Out      array.View
	Y, Z, Taper *array.View
}

// problem is a job whose arguments are known to be right.
type problem struct {
	shape
	signals [3]array.Matrix // x, y and z, each one row
	taper   array.Matrix    // empty unless it was given as an array
	out     array.Batch     // the rows of a stack are counted on from one window to the next
}

// Job is the job of filling arrays.Out.
func Job(arrays Arrays, options Options) (pipeline.Job, error) {
	p, err := check(arrays, options)
	if err != nil {
		return pipeline.Job{}, err
	}
	job := p.job(arrays)
	if !p.auto {
		// One signal has symmetries, whose use changes the last bits. So copies of it must count as one too.
		job.Inspect = func(call *pipeline.Call) (pipeline.Job, error) {
			inspected := *p
			equal, err := areEqual(call, p.signals)
			if equal {
				inspected.shape = newShape(p.Options, p.windows, p.dtype, true)
			}
			return inspected.job(arrays), err
		}
	}
	return job, nil
}

func (p *problem) job(arrays Arrays) pipeline.Job {
	job := pipeline.Job{Outputs: []array.View{arrays.Out}, Cost: p.cost(), CPU: p.stackOnCPU, GPU: p.onGPU}
	if p.Output.summed() {
		job.CPU = p.sumOnCPU
	}
	for _, v := range []*array.View{&arrays.X, arrays.Y, arrays.Z, arrays.Taper} {
		if v != nil {
			job.Inputs = append(job.Inputs, *v)
		}
	}
	return job
}

func (a Arrays) signals() (x, y, z array.View) {
	if a.Y == nil {
		return a.X, a.X, a.X
	}
	return a.X, *a.Y, *a.Z
}

// Result describes the output for some signals, which need no memory.
func Result(a Arrays, options Options) (array.View, error) {
	if err := checkSignals(a); err != nil {
		return array.View{}, err
	}
	windows, bins, err := options.Shape(a.X.Len())
	if err != nil {
		return array.View{}, err
	}
	dtype, shape := array.Complex64, []int{windows, bins, bins}
	x, y, z := a.signals()
	if x.DType != array.Float32 || y.DType != array.Float32 || z.DType != array.Float32 {
		dtype = array.Complex128
	}
	if options.Output == Magnitude || options.Output == Bicoherence {
		dtype = dtype.Real()
	}
	if options.Output.summed() {
		shape = shape[1:]
	}
	return array.Result(dtype, shape, x, y, z), nil
}

func check(a Arrays, options Options) (*problem, error) {
	want, err := Result(a, options)
	if err != nil {
		return nil, err
	}
	options, _ = options.settled() // Result has checked them
	x, y, z := a.signals()
	p := &problem{signals: [3]array.Matrix{x.Matrix(), y.Matrix(), z.Matrix()}}
	if a.Taper != nil {
		if p.taper, err = checkTaper(*a.Taper, options); err != nil {
			return nil, err
		}
	}
	out, size := a.Out, want.DType.Size()
	switch {
	case out.DType != want.DType:
		return nil, status.Errorf(status.BadType, "%s is %v, but the %v of these signals is %v.",
			out.Name, out.DType, options.Output, want.DType)
	case !slices.Equal(out.Shape, want.Shape):
		return nil, badArgument("%s is %s, but the %v is %s.", out.Name, out.Dims(), options.Output, want.Dims())
	case !options.Output.summed() && out.Strides[2] != size && out.Strides[1] == size:
		// Exchanging j and k exchanges x and y, so a stack of column-major windows is the row-major stack of y, x and z.
		p.signals[0], p.signals[1], out = p.signals[1], p.signals[0], out.Along(1)
	}
	p.out = out.Batch()
	p.shape = newShape(options, options.windowsIn(x.Len()), out.DType, p.signals[0] == p.signals[1] && p.signals[1] == p.signals[2])
	return p, nil
}

func checkVector(v array.View) error {
	if v.DType.IsComplex() {
		return status.Errorf(status.BadType, "%s is %v; it must be real.", v.Name, v.DType)
	}
	if len(v.Shape) != 1 {
		return badArgument("%s must have 1 dimension, not %d.", v.Name, len(v.Shape))
	}
	return nil
}

func checkSignals(a Arrays) error {
	if (a.Y == nil) != (a.Z == nil) {
		return badArgument("only one of y and z is given. Give both for a cross-bispectrum, or neither.")
	}
	x, y, z := a.signals()
	for _, v := range [...]array.View{x, y, z} {
		if err := checkVector(v); err != nil {
			return err
		}
		if v.Len() != x.Len() {
			return badArgument("%s has %d samples and x has %d; they must be equally long.", v.Name, v.Len(), x.Len())
		}
	}
	return nil
}

func checkTaper(taper array.View, options Options) (array.Matrix, error) {
	switch err := checkVector(taper); {
	case err != nil:
		return array.Matrix{}, err
	case cosineTapers[options.Taper] != nil:
		return array.Matrix{}, badArgument("the taper is given both by name and as an array. Choose one.")
	case taper.Len() != options.NFFT:
		return array.Matrix{}, badArgument("taper has %d values; it must have nfft = %d.", taper.Len(), options.NFFT)
	}
	return taper.Matrix(), nil
}
