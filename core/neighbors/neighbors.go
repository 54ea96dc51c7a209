// Package neighbors finds the points nearest to each query. Its contract is that of cuferry_nearest in cuferry.h.
package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// search is a job whose arguments are known to be right. The queries are X, and the points Y.
type search struct {
	metric.Problem
	k int
	// excludeSelf leaves point i out of the neighbours of query i.
	excludeSelf        bool
	distances, indices array.Matrix
	// unscreened says that Repairs is only what a plan must allow for.
	unscreened bool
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
	when := screening(p, queries, points, distances, indices)
	return p.Job(func(p metric.Problem) pipeline.Job {
		s := &search{Problem: p, k: k, excludeSelf: options.ExcludeSelf, distances: distances.Matrix(), indices: indices.Matrix()}
		if when == metric.ScreenLater {
			return s.screeningLater()
		}
		return s.orTree(pipeline.Job{Cost: s.cost(), CPU: s.onCPU, GPU: s.onGPU})
	}, when, distances, indices), nil
}

// NearestResult describes the distances of Nearest.
func NearestResult(queries, points array.View, k int, options metric.Options) (array.View, error) {
	p, err := check(queries, points, k, options)
	return p.Result(p.X.Rows, k), err
}

func check(queries, points array.View, k int, options metric.Options) (metric.Problem, error) {
	excludeSelf := options.ExcludeSelf
	options.ExcludeSelf = false
	p, err := metric.Check(options, queries, points)
	switch {
	case err != nil:
	case k < 0:
		err = status.Errorf(status.BadArgument, "k is %d; it must not be negative.", k)
	case excludeSelf && p.X.Rows != p.Y.Rows:
		err = status.Errorf(status.BadArgument, "exclude_self is for a set against itself, but there are %d queries and %d points.",
			p.X.Rows, p.Y.Rows)
	case excludeSelf && k > 0 && k >= p.Y.Rows:
		err = status.Errorf(status.BadArgument, "k is %d, but with exclude_self each query has only %d other points.", k, max(p.Y.Rows-1, 0))
	case k > p.Y.Rows:
		err = status.Errorf(status.BadArgument, "k is %d, but there are only %d points.", k, p.Y.Rows)
	}
	return p, err
}
