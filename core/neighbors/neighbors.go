// Package neighbors finds the points nearest to each query. Its contract is that of cuferry_nearest in cuferry.h.
package neighbors

import (
	"math/bits"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// search is a job whose arguments are known to be right. The queries are X, and the points Y.
type search struct {
	metric.Problem
	k                  int
	distances, indices array.Matrix
}

// Nearest is the job of filling each row of distances and indices with the points nearest to a query.
func Nearest(queries, points, distances, indices array.View, options metric.Options) (pipeline.Job, error) {
	var k int
	if len(distances.Shape) == 2 {
		k = distances.Shape[1]
	}
	p, err := check(queries, points, k, options)
	if err == nil {
		err = p.CheckDistances(distances, p.X.Rows, k)
	}
	if err == nil {
		err = metric.CheckShape(indices, p.X.Rows, k)
	}
	switch {
	case err != nil:
		return pipeline.Job{}, err
	case indices.DType != array.Int64:
		return pipeline.Job{}, status.Errorf(status.BadType, "%s is %v; it must be int64.", indices.Name, indices.DType)
	case k == 0:
		p.X.Rows, p.Square = 0, false
	}
	return p.Job(func(p metric.Problem) pipeline.Job {
		s := &search{p, k, distances.Matrix(), indices.Matrix()}
		return pipeline.Job{Cost: s.cost(), CPU: s.onCPU, GPU: s.onGPU}
	}, metric.ScreenFirst, distances, indices), nil
}

// NearestResult describes the distances of Nearest.
func NearestResult(queries, points array.View, k int, options metric.Options) (array.View, error) {
	p, err := check(queries, points, k, options)
	return p.Result(p.X.Rows, k), err
}

func check(queries, points array.View, k int, options metric.Options) (metric.Problem, error) {
	p, err := metric.Check(options, queries, points)
	switch {
	case err == nil && k < 0:
		err = status.Errorf(status.BadArgument, "k is %d; it must not be negative.", k)
	case err == nil && k > p.Y.Rows:
		err = status.Errorf(status.BadArgument, "k is %d, but there are only %d points.", k, p.Y.Rows)
	}
	return p, err
}

func (s *search) cost() device.Cost {
	cost := s.Cost(false, s.distances.Bytes()+s.indices.Bytes())
	cost.CPUSeconds += s.choosingSeconds()
	cost.Waits = 2 * bits.Len(uint(s.Y.Rows/packSide)) // each round doubles the points seen
	// With so many points for each neighbour, nearly all the work is the filter's.
	if s.IsSumOfSquares() && s.Dims() <= filterDims && s.X.Rows >= packSide && s.Y.Rows >= 1000*s.k {
		cost.GPUInstructions, cost.Float64 = cost.GPUInstructions/2, false
	}
	return cost
}

// choosingSeconds is roughly what the shortlists take on one core. Each place in one changes hands some ten times.
func (s *search) choosingSeconds() float64 {
	return float64(s.X.Rows) * float64(min(10*s.k, s.Y.Rows)) * 30e-9
}

// tileAt returns the tile of a block of queries at the next stop of its route.
func (s *search) tileAt(p chunking, b queryBlock) metric.Tile {
	left := b.stop() * p.TileCols
	return metric.Tile{Top: b.top, Left: left, Rows: b.rows, Cols: min(p.TileCols, s.Y.Rows-left)}
}
