// Package distance computes the distances between the rows of two matrices. Its contract is that of
// cuferry_cdist in cuferry.h.
package distance

import (
	"strings"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
	"cuferry/kernels/cpu/pairs"
)

// Options is cuferry_distance_options.
type Options struct {
	Metric string
}

// problem is a job whose arguments are known to be right.
type problem struct {
	x, y, out array.Matrix
	// square says that y is x, so that out is symmetric.
	square bool
	// root says that the metric is Euclidean, not squared Euclidean.
	root bool
}

// Between is the job of filling out with the distances from each row of x to each row of y.
func Between(x, y, out array.View, options Options) (pipeline.Job, error) {
	p, err := check(x, y, out, options)
	if err != nil {
		return pipeline.Job{}, err
	}
	return p.job([]array.View{x, y}, out, false), nil
}

// Among is the job of filling out with the distances between all rows of x.
func Among(x, out array.View, options Options) (pipeline.Job, error) {
	p, err := check(x, x, out, options)
	if err != nil {
		return pipeline.Job{}, err
	}
	return p.job([]array.View{x}, out, true), nil
}

func check(x, y, out array.View, options Options) (problem, error) {
	for _, v := range []array.View{x, y, out} {
		switch {
		case v.DType != array.Float32 && v.DType != array.Float64:
			return problem{}, status.Errorf(status.BadType, "%s is %v; distances take float32 or float64.", v.Name, v.DType)
		case v.DType != x.DType:
			return problem{}, status.Errorf(status.BadType, "%s is %v, but %s is %v; they must be the same.",
				v.Name, v.DType, x.Name, x.DType)
		case len(v.Shape) != 2:
			return problem{}, status.Errorf(status.BadArgument, "%s must have 2 dimensions, not %d.", v.Name, len(v.Shape))
		}
	}
	p := problem{x: x.Matrix(), y: y.Matrix(), out: out.Matrix()}
	if p.x.Cols != p.y.Cols {
		return p, status.Errorf(status.BadArgument, "%s has %d columns and %s has %d; they must have the same number.",
			x.Name, p.x.Cols, y.Name, p.y.Cols)
	}
	if p.out.Rows != p.x.Rows || p.out.Cols != p.y.Rows {
		return p, status.Errorf(status.BadArgument, "%s is %s, but the result is %d x %d.", out.Name, out.Dims(), p.x.Rows, p.y.Rows)
	}
	switch strings.ToLower(options.Metric) {
	case "", "euclidean":
		p.root = true
	case "sqeuclidean":
	default:
		return p, status.Errorf(status.BadArgument, "the metric %q is unknown. Choose euclidean or sqeuclidean.", options.Metric)
	}
	// Distance is symmetric to the bit, so a column-major result is the row-major result of y against x.
	if !p.out.RowsContiguous() && p.out.T().RowsContiguous() {
		p.x, p.y, p.out = p.y, p.x, p.out.T()
	}
	p.square = p.x == p.y
	return p, nil
}

func (p problem) job(inputs []array.View, out array.View, zeroDiagonal bool) pipeline.Job {
	return pipeline.Job{
		Inputs: inputs, Outputs: []array.View{out},
		Cost: p.cost(), CPU: p.onCPU, GPU: p.onGPU,
		Finish: func(call *pipeline.Call) error {
			if p.wide() {
				return finish[float64](call, p, zeroDiagonal)
			}
			return finish[float32](call, p, zeroDiagonal)
		},
	}
}

func (p problem) wide() bool { return p.x.DType == array.Float64 }

func (p problem) shape() shape {
	return shape{rows: p.out.Rows, cols: p.out.Cols, columns: p.x.Cols, dtype: p.x.DType, square: p.square}
}

// terms is the measure of work and progress for that many pairs and columns. A square root and a store cost
// about as much as 16 columns.
func terms(rows, cols, columns int, closes bool) float64 {
	if closes {
		columns += 16
	}
	return float64(rows) * float64(cols) * float64(columns)
}

func (p problem) cost() device.Cost {
	speed := pairs.Best[float32]().Speed
	if p.wide() {
		speed = pairs.Best[float64]().Speed
	}
	work, moved := terms(p.out.Rows, p.out.Cols, p.x.Cols, true), p.out.Bytes()+p.x.Bytes()
	if p.square {
		work /= 2
	} else {
		moved += p.y.Bytes()
	}
	return device.Cost{CPUSeconds: work / speed, GPUInstructions: 2 * work, Float64: p.wide(), Moved: moved}
}

// mirror copies a finished tile across the diagonal of a square result.
func (p problem) mirror(t tile, values array.Matrix) {
	if t.top != t.left {
		array.Copy(p.out.Block(t.left, t.top, t.cols, t.rows), values.T())
	}
}
