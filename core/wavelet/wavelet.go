// Package wavelet computes continuous wavelet transforms and their bispectra. Its contracts are those of
// cuferry_wavelet_transform and cuferry_wavelet_bispectrum in cuferry.h.
//
// The definition takes one long inverse FFT for each frequency, and the bispectrum one for each pair. This package gives the
// same values, to rounding, in four steps:
//
//  1. One FFT of the padded signal gives its analytic signal at the full rate, and at lower rates for the lower frequencies.
//     Those are the levels of levels.go.
//  2. Time is cut into blocks. A row, which is the transform at one frequency, is made for one block at a time, by filtering a
//     tile of its level that has a halo on each side, and interpolating to the full rate.
//  3. The transform is a smooth function of its frequency. So the third factor is interpolated from the rows at a few
//     Chebyshev points, unless the sums of frequencies are so few that each can have its own row. See intervals.go.
//  4. Products are summed over short stretches, those into segments, and those into windows. See windows.go.
//
// mother.go bounds the error of each shortcut by the precision's rounding.
package wavelet

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/bispectrum"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// Arrays is a call's arrays. Those left out are nil.
type Arrays struct {
	X, Frequencies, Out array.View
	Y, Z, Frequencies2  *array.View
}

// Operation is what to compute.
type Operation bool

// The operations.
const (
	Transform  Operation = false
	Bispectrum Operation = true
)

func (a Arrays) signals() [3]array.View {
	if a.Y == nil {
		return [3]array.View{a.X, a.X, a.X}
	}
	return [3]array.View{a.X, *a.Y, *a.Z}
}

func (a Arrays) grids() [2]array.View {
	if a.Frequencies2 == nil {
		return [2]array.View{a.Frequencies, a.Frequencies}
	}
	return [2]array.View{a.Frequencies, *a.Frequencies2}
}

func (a Arrays) inputs() (all []array.View) {
	for _, v := range []*array.View{&a.X, a.Y, a.Z, &a.Frequencies, a.Frequencies2} {
		if v != nil {
			all = append(all, *v)
		}
	}
	return all
}

func (a Arrays) check() error {
	if err := (bispectrum.Arrays{X: a.X, Y: a.Y, Z: a.Z}).CheckSignals(); err != nil {
		return err
	}
	for _, v := range a.grids() {
		switch {
		case v.DType.IsComplex():
			return status.Errorf(status.BadType, "%s is %v; it must be real.", v.Name, v.DType)
		case len(v.Shape) != 1:
			return status.BadArgumentf("%s must have 1 dimension, not %d.", v.Name, len(v.Shape))
		case v.Len() > mostFrequencies:
			return status.BadArgumentf("%s has %d values, and at most %d are possible.", v.Name, v.Len(), mostFrequencies)
		}
	}
	return nil
}

func (a Arrays) samples() int { return a.X.Shape[len(a.X.Shape)-1] }

// Result describes the output for some inputs, which need no memory.
func (op Operation) Result(a Arrays, given Options) (array.View, error) {
	if err := a.check(); err != nil {
		return array.View{}, err
	}
	if op == Transform && (given.Window != 0 || given.Hop != 0 || given.Output != bispectrum.Stack || given.TrimEdges) {
		return array.View{}, status.BadArgumentf("window, hop, output and trim_edges are for the bispectrum. Leave them out for the transform.")
	}
	o, err := given.settled(a.samples())
	if err != nil {
		return array.View{}, err
	}
	dtype, shape := array.Complex64, slices.Clone(a.X.Shape[:len(a.X.Shape)-1])
	for _, signal := range a.signals() {
		if signal.DType.Real() != array.Float32 && o.Precision == array.Double {
			dtype = array.Complex128
		}
	}
	if o.Output != bispectrum.Stack {
		dtype = dtype.Real()
	}
	if op == Transform {
		shape = append(shape, a.Frequencies.Len(), a.samples())
	} else {
		shape = append(shape, (a.samples()-o.Window)/o.Hop+1, a.Frequencies.Len(), a.grids()[1].Len())
	}
	if len(shape) > array.MaxDims {
		return array.View{}, status.BadArgumentf("the result would have %d dimensions, and an array has at most %d.", len(shape), array.MaxDims)
	}
	return array.Result(dtype, shape, a.inputs()...), nil
}

// Job is the job of filling a.Out.
func (op Operation) Job(a Arrays, options Options) (pipeline.Job, error) {
	want, err := op.Result(a, options)
	switch {
	case err != nil:
		return pipeline.Job{}, err
	case a.Out.DType != want.DType:
		return pipeline.Job{}, status.Errorf(status.BadType, "%s is %v, but the result for these signals is %v.",
			a.Out.Name, a.Out.DType, want.DType)
	}
	if err := a.Out.CheckShape(want.Shape...); err != nil {
		return pipeline.Job{}, err
	}
	options, _ = options.settled(a.samples()) // Result has checked them
	p := newProblem(op, a, options)
	job := pipeline.Job{Inputs: a.inputs(), Outputs: []array.View{a.Out}, Cost: p.roughCost()}
	job.Quick = bispectrum.IsQuick(device.Cost{CPUSeconds: job.Cost.CPUSeconds, Moved: a.X.Batch().Bytes() + a.Out.Bytes()})
	job.Inspect = func(call *pipeline.Call) (pipeline.Job, error) {
		inspected := job
		err := p.readFrequencies(call, a.grids())
		if inspected.CPU, inspected.Plans = p.onCPU, p.onGPUs; err == nil && a.Out.Len() > 0 {
			p.layOut()
			inspected.Cost = p.cost()
		}
		return inspected, err
	}
	return job, nil
}
