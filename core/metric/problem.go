// Package metric computes tiles of distances between the rows of two sets, on either device: the metrics' recipes, the
// preparation of rows, the sums, and the repair of what extreme values spoil. Its contract is section 5.1 of cuferry.h.
package metric

import (
	"slices"
	"sync/atomic"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

// Problem is two sets of points and a metric that are known to be right.
type Problem struct {
	metric
	options Options
	sets    []array.View

	// X and Y may be exchanged, since every distance is symmetric to the bit.
	X, Y Points
	// Square says that Y is X.
	Square bool
	// Working is the type of the arithmetic. If Narrow, that is float64 and the results are rounded to float32.
	Working array.DType
	Narrow  bool
	// sample is the rows from which parameters are estimated, and reference those whose middle is the origin of
	// whitened rows. Neither follows an exchange of X and Y.
	sample    []array.Matrix
	reference array.Matrix
	surveys   map[surveyed]cuda.Survey // of the sets in GPU memory
	// columns is the bits that count in a row of a Bitwise problem.
	columns int
	signed  bool
	// kept is set if Y is a Kept set. Store is then where what is made of it goes, once it is prepared.
	kept  *Kept
	Store *pipeline.Store

	// prepare sets the rest. The points are read with each column's exponent, if any has one, and times 2^scale.
	exponents []int32
	scale     int
	weights   Points  // one row, if weighted
	constant  float64 // of the formula
	tables    tables
	// Repairs says that the sets are known to hold extreme values, so that suspect distances must be computed again.
	Repairs bool
	// Unsurveyed says that the job should queue Survey behind its own work.
	Unsurveyed bool
	// ordinary, if set, counts the values of X and Y that this attempt has found not to be extreme.
	ordinary *atomic.Int64
}

// Check takes one set or two.
func Check(options Options, sets ...array.View) (Problem, error) {
	p := Problem{options: options, sets: sets, Working: array.Float32}
	for _, v := range sets {
		switch {
		case v.DType.IsComplex():
			return p, status.Errorf(status.BadType, "%s is %v; it must be real.", v.Name, v.DType)
		case len(v.Shape) != 2:
			return p, status.Errorf(status.BadArgument, "%s must have 2 dimensions, a point in each row, not %d.", v.Name, len(v.Shape))
		case v.DType != array.Float32 && v.DType != array.Float16:
			p.Working = array.Float64
		}
		if p.sample = append(p.sample, v.Matrix()); v.OnGPU() {
			p.surveys = map[surveyed]cuda.Survey{}
		}
	}
	x, y := sets[0], sets[len(sets)-1]
	p.X.Matrix, p.Y.Matrix, p.reference = x.Matrix(), y.Matrix(), y.Matrix()
	p.Square = p.X.Matrix == p.Y.Matrix
	if p.X.Cols != p.Y.Cols {
		return p, status.Errorf(status.BadArgument, "%s has %s and %s has %d; they must have the same number.",
			x.Name, status.Count(p.X.Cols, "column", "columns"), y.Name, p.Y.Cols)
	}
	return p, p.readOptions()
}

// Wide reports whether the arithmetic is in float64.
func (p Problem) Wide() bool { return p.Working == array.Float64 }

// Dims returns the number of coordinates of a prepared point, which need not be that of the columns of X and Y. For a
// Bitwise problem it is the elements of the working type that hold a row's Words.
func (p Problem) Dims() int {
	switch p.rows {
	case onSphere:
		return sphereDims
	case packed:
		return int(array.Uint32.Bytes(p.Words()) / p.Working.Size())
	default:
		return p.X.Cols
	}
}

// Result describes an array of distances of some shape.
func (p Problem) Result(shape ...int) array.View {
	dtype := p.Working
	if p.Narrow {
		dtype = array.Float32
	}
	return array.Result(dtype, shape, slices.Concat(p.sets, p.options.arrays())...)
}

// CheckDistances refuses an output that is not of the type and shape of Result.
func (p Problem) CheckDistances(out array.View, shape ...int) error {
	if dtype := p.Result().DType; out.DType != dtype {
		return status.Errorf(status.BadType, "%s is %v, but the distances of %v and %v points are %v.",
			out.Name, out.DType, p.sets[0].DType, p.sets[len(p.sets)-1].DType, dtype)
	}
	return out.CheckShape(shape...)
}

// Screening says when the sets are searched for extreme values.
type Screening bool

const (
	// ScreenFirst sets Repairs before the job runs.
	ScreenFirst Screening = true
	// ScreenLater leaves it to the job, which may learn enough on the way: see NeedsRepair and Unsurveyed. With resident
	// arrays, the job never repairs by itself.
	ScreenLater Screening = false
)

// Job returns what build makes of the problem. The job that runs is built again, from the problem as the kernels take it.
func (p Problem) Job(build func(Problem) pipeline.Job, screening Screening, outputs ...array.View) pipeline.Job {
	complete := func(p Problem) pipeline.Job {
		job := build(p)
		if job.Inputs, job.Outputs = slices.Concat(p.sets, p.options.arrays()), outputs; p.kept != nil {
			job.Inputs, job.Quick = p.sets[:1], true
		}
		return job
	}
	var unprepared func(Problem) pipeline.Job
	unprepared = func(p Problem) pipeline.Job {
		job := complete(p)
		if p.X.Rows > 0 && p.Y.Rows > 0 {
			job.Uploads = p.uploads(unprepared)
			job.Prepare = func(call *pipeline.Call) (pipeline.Job, error) {
				prepare := p.prepare
				if p.kept != nil {
					prepare = p.prepareQueries
				}
				switch err := prepare(&call.Memory); {
				case err != nil:
					return job, err
				case p.Bitwise():
					return p.packingFirst(complete), nil
				case p.kept != nil:
					return p.deferring(complete), nil
				case screening == ScreenLater && outputs[0].OnGPU() && p.maySurveyLater(job.Cost):
					return p.surveyingLater(complete), nil
				}
				err := p.allowForExtremes(call, screening == ScreenFirst || call.Resident())
				return p.deferring(complete), err
			}
		}
		return job
	}
	job := unprepared(p)
	if len(p.options.arrays()) > 0 || p.mayUseBits() || slices.ContainsFunc(p.sets, p.mayRound) {
		job.Inspect = func(call *pipeline.Call) (pipeline.Job, error) {
			err := p.inspect(call)
			return unprepared(p), err
		}
	}
	return job
}

func (p *Problem) allowForExtremes(call *pipeline.Call, findRepairs bool) error {
	err := p.avoidExtremes(call)
	if err == nil && findRepairs {
		p.Repairs, err = p.NeedsRepair(call)
	}
	return err
}

// maySurveyLater reports whether the job is so short that waiting for a survey of its resident sets would show, and
// that doing it twice does little harm.
func (p Problem) maySurveyLater(cost device.Cost) bool {
	const short = 3e11 // instructions: some 10 ms on the largest cards
	return cost.GPUInstructions < short && (p.scalable() || p.repairable()) && p.X.OnGPU() && p.Y.OnGPU() && p.X.transform == nil
}

// surveyingLater returns a job that takes all values to be ordinary, and is done again if they prove not to be.
func (p Problem) surveyingLater(build func(Problem) pipeline.Job) pipeline.Job {
	first := p
	first.Unsurveyed = true
	job := build(first)
	job.Finish = func(call *pipeline.Call) error {
		if err := p.allowForExtremes(call, true); err != nil || (p.scale == 0 && !p.Repairs) {
			return err
		}
		return call.OnGPU(build(p).GPU)
	}
	return job
}

// inspect checks the values that can make the job another, or a wrong one.
func (p *Problem) inspect(call *pipeline.Call) error {
	for _, given := range p.options.parameters() {
		if *given == nil {
			continue
		}
		parameter, err := call.Memory.OnHost(**given)
		if *given = &parameter; err == nil && p.rows != whitened {
			err = p.inspectWeights(call, parameter)
		}
		if err != nil {
			return err
		}
	}
	if p.mayUseBits() {
		if err := p.inspectBooleans(call); err != nil {
			return err
		}
	}
	for _, set := range p.sets {
		if p.mayRound(set) {
			if err := p.inspectIntegers(call, set); err != nil {
				return err
			}
		}
	}
	return nil
}

// gpuInstructions is roughly what each term takes.
var gpuInstructions = [pairs.Terms]float64{
	pairs.Squares: 2, pairs.WeightedSquares: 3, pairs.Absolute: 2, pairs.Total: 2, pairs.Largest: 3, pairs.Unequal: 5,
	pairs.Either: 2, pairs.Cell: 1.5, pairs.Product: 1.5, pairs.Canberra: 20, pairs.Power: 80, pairs.Divergence: 90,
}

func (p Problem) speedOf(term pairs.Term) float64 {
	if p.Wide() && !p.sumsBytes() {
		return pairs.Best[float64]()[term].Speed
	}
	return pairs.Best[float32]()[term].Speed
}

// Cost is that of all pairs or, if halved, of one of each two.
func (p Problem) Cost(halved bool, output array.Bytes) device.Cost {
	count := Terms(p.X.Rows, p.Y.Rows, 1, false)
	if halved {
		count /= 2
	}
	if p.Bitwise() {
		return p.bitsCost(count, output)
	}
	work := count * Terms(1, 1, p.Dims(), true)
	cost := device.Cost{Float64: p.Wide(), Moved: output}
	for i, set := range [...]Points{p.X, p.Y} {
		if i > 0 && p.Square {
			break
		}
		if i > 0 && p.IsKept() {
			cost.CPUSeconds += p.readingSeconds()
			break
		}
		seconds := p.preparingSeconds(set)
		if narrow := set.narrowBytes(); narrow > 0 && (p.rows == asGiven || p.deferrable(set)) {
			cost.Moved += narrow
		} else {
			cost.Moved += p.Working.Bytes(set.Rows * p.Dims())
		}
		cost.CPUSeconds += seconds
		if !p.deferrable(set) {
			cost.HostSeconds += seconds
		} else if p.rows == rankedUnit { // a value is compared with all of its segment
			cost.GPUInstructions += 4 * float64(set.Rows*set.Cols) * float64(min(set.Cols, cuda.PrepareSegment))
		}
	}
	for _, pass := range p.passes {
		speed := p.speedOf(pass.term)
		closing := speed // a slow term does not slow the closing of its sums, unless that takes a logarithm or a root in Go
		if p.formula != minkowski && p.formula != jensenShannon {
			closing = max(speed, p.speedOf(pairs.Squares))
		}
		cost.CPUSeconds += count * (Terms(1, 1, p.Dims(), false)/speed + Terms(1, 1, 0, true)/closing)
		cost.GPUInstructions += work * gpuInstructions[pass.term]
	}
	if p.IsArc() {
		cost.CPUSeconds += count * arcSeconds
		cost.GPUInstructions += count * arcInstructions
	}
	return cost
}
