// Package bispectrum computes the bispectra of a signal's windows, their mean and the bicoherence. Its contract is
// that of cuferry_bispectrum in cuferry.h.
//
// The host's cores make the spectra on either device: a window's transform takes about n log n steps, and its
// products n².
package bispectrum

import (
	"math"
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
	"cuferry/kernels/cpu/fft"
	"cuferry/kernels/cpu/triples"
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
	out     result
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
	job := pipeline.Job{Outputs: []array.View{arrays.Out}, Cost: p.cost(), CPU: p.stackOnCPU, GPU: p.stackOnGPU}
	if p.Output.summed() {
		job.CPU, job.GPU = p.sumOnCPU, p.sumOnGPU
	}
	for _, v := range []*array.View{&arrays.X, arrays.Y, arrays.Z, arrays.Taper} {
		if v != nil {
			job.Inputs = append(job.Inputs, *v)
		}
	}
	return job
}

// Result describes the output for some signals, which need no memory.
func Result(a Arrays, options Options) (array.View, error) {
	signals, err := checkSignals(a)
	if err != nil {
		return array.View{}, err
	}
	windows, bins, err := options.Shape(a.X.Len())
	if err != nil {
		return array.View{}, err
	}
	dtype, shape := array.Complex64, []int{windows, bins, bins}
	if slices.ContainsFunc(signals[:], func(v array.View) bool { return v.DType != array.Float32 }) {
		dtype = array.Complex128
	}
	if options.Output == Magnitude || options.Output == Bicoherence {
		dtype = dtype.Real()
	}
	if options.Output.summed() {
		shape = shape[1:]
	}
	return array.Result(dtype, shape, signals[:]...), nil
}

func check(a Arrays, options Options) (*problem, error) {
	want, err := Result(a, options)
	if err != nil {
		return nil, err
	}
	p := &problem{}
	signals, _ := checkSignals(a)
	for i, v := range signals {
		p.signals[i] = v.Matrix()
	}
	windows, _, _ := options.Shape(a.X.Len())
	options, _ = options.settled()
	if a.Taper != nil {
		if p.taper, err = checkTaper(*a.Taper, options); err != nil {
			return nil, err
		}
	}
	if p.out, err = checkResult(a.Out, want, options); err != nil {
		return nil, err
	}
	// Exchanging j and k exchanges x and y, so a stack of column-major windows is the row-major stack of y, x and z.
	if plane := p.out.first; !options.Output.summed() && !plane.RowsContiguous() && plane.T().RowsContiguous() {
		p.signals[0], p.signals[1], p.out.first = p.signals[1], p.signals[0], plane.T()
	}
	p.shape = newShape(options, windows, a.Out.DType, p.signals[0] == p.signals[1] && p.signals[1] == p.signals[2])
	return p, nil
}

func checkVector(v array.View) error {
	if v.DType.IsComplex() {
		return status.Errorf(status.BadType, "%s is %v; the bispectrum takes real numbers.", v.Name, v.DType)
	}
	if len(v.Shape) != 1 {
		return badArgument("%s must have 1 dimension, not %d.", v.Name, len(v.Shape))
	}
	return nil
}

func checkSignals(a Arrays) (signals [3]array.View, err error) {
	if (a.Y == nil) != (a.Z == nil) {
		return signals, badArgument("only one of y and z is given. Give both for a cross-bispectrum, or neither.")
	}
	for i, v := range []*array.View{&a.X, a.Y, a.Z} {
		if v == nil {
			v = &a.X
		}
		switch err := checkVector(*v); {
		case err != nil:
			return signals, err
		case v.Len() != a.X.Len():
			return signals, badArgument("%s has %d samples and x has %d; they must be equally long.",
				v.Name, v.Len(), a.X.Len())
		}
		signals[i] = *v
	}
	return signals, nil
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

func checkResult(out, want array.View, options Options) (result, error) {
	switch {
	case out.DType != want.DType:
		return result{}, status.Errorf(status.BadType, "%s is %v, but the %v of these signals is %v.",
			out.Name, out.DType, options.Output, want.DType)
	case !slices.Equal(out.Shape, want.Shape):
		return result{}, badArgument("%s is %s, but the %v is %s.", out.Name, out.Dims(), options.Output, want.Dims())
	case options.Output.summed():
		return result{first: out.Matrix()}, nil
	}
	plane := array.View{Base: out.Base, DType: out.DType, Shape: out.Shape[1:], Strides: out.Strides[1:]}
	return result{plane.Matrix(), out.Strides[0]}, nil
}

// narrow reports whether the result is of single precision.
func (p *problem) narrow() bool { return p.dtype == array.Float32 || p.dtype == array.Complex64 }

// spectraSeconds returns what one window's spectra take on one core.
func (s shape) spectraSeconds() float64 {
	const perValue, perWindow = 2e-9, 150e-9 // to load a sample or place a bin; to start
	transforms := float64(s.NFFT) * math.Log2(float64(2*s.NFFT)) / fft.Speed()
	if !hasPlainFFT(s.NFFT) {
		transforms *= 8
	}
	each := perWindow + transforms + perValue*float64(s.NFFT)
	if !s.auto {
		each *= 3
	}
	return each + perValue*float64(s.record.width)
}

// productSeconds returns what one window's products take on one core.
func (s shape) productSeconds() float64 {
	// Beside a product that is summed in a register, one that is stored and copied out takes three times as long.
	effort := [...]float64{Stack: 3, Magnitude: 1.5, Mean: 1, Bicoherence: 2}[s.Output]
	return effort * s.products() / triples.Best().Speed
}

// finishSeconds returns what turning the totals into the result takes on one core.
func (s shape) finishSeconds() float64 { return 15e-9 * float64(s.Bins*s.Bins) }

func (p *problem) cost() device.Cost {
	const instructions = 10 // for a product
	windows := float64(p.windows)
	cost := device.Cost{
		CPUSeconds:      windows * (p.spectraSeconds() + p.productSeconds()),
		GPUInstructions: windows * p.products() * instructions, Float64: true,
		Moved: p.dtype.Bytes(p.Bins * p.Bins),
	}
	cost.HostSeconds = windows * p.spectraSeconds()
	cost.Staged = windows * float64(p.record.bytes())
	if p.Output.summed() {
		cost.CPUSeconds, cost.HostSeconds = cost.CPUSeconds+p.finishSeconds(), cost.HostSeconds+p.finishSeconds()
		cost.Staged += 2 * float64(p.totalsBytes(p.tiles.count())) * math.Ceil(windows/float64(p.batch()))
	} else {
		cost.Moved *= array.Bytes(p.windows)
	}
	return cost
}
