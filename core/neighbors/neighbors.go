// Package neighbors finds the points that are nearest to each query, or within a radius of it. Its contract is that of
// cuferry_nearest, cuferry_within and cuferry_index in cuferry.h.
package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// Set is points to search among, with their metric.
type Set struct {
	problem func(queries array.View) (metric.Problem, error)
	// excludeSelf leaves point i out of the neighbours of query i.
	excludeSelf bool
	// If repeats is not 0, the device is chosen as if the search were going to be repeated that many times.
	repeats float64
}

// Among returns a set that is prepared anew for each search.
func Among(points array.View, options metric.Options) Set {
	set := Set{excludeSelf: options.ExcludeSelf}
	options.ExcludeSelf = false
	set.problem = func(queries array.View) (metric.Problem, error) { return metric.Check(options, queries, points) }
	return set
}

// search is a job whose arguments are known to be right. The queries are X, and the points Y.
type search struct {
	metric.Problem
	excludeSelf bool
	// A search for the k nearest fills these. In a radius search, k is only a guess for the cost.
	k                  int
	distances, indices array.Matrix
	// ball is set in a radius search.
	ball *ball
	// partial says that Y is only a part of the points, which starts at firstPoint.
	partial    bool
	firstPoint int
	// transient says that Y belongs to an index, but must be sent and prepared for this search alone.
	transient bool
	// unscreened says that the sets have not yet been checked for extreme values. Repairs then says only that the plan must
	// allow for repairs.
	unscreened bool
}

// keepsPoints reports whether the prepared forms of Y outlive the call.
func (s *search) keepsPoints() bool { return s.IsKept() && !s.transient }

// engines returns a job that picks the fastest engine for each device.
func (s *search) engines() pipeline.Job {
	return s.orTree(pipeline.Job{Cost: s.cost(), CPU: s.onCPU, GPU: s.onGPU})
}

// Nearest is the job of filling each row of distances and indices with the points nearest to a query. A single query may be
// a vector, whose results are vectors too.
func (set Set) Nearest(queries, distances, indices array.View) (pipeline.Job, error) {
	var k int
	if axes := len(queries.Shape); axes > 0 && len(distances.Shape) == axes {
		k = distances.Shape[axes-1]
	}
	p, err := set.checkNearest(queries, k)
	if err == nil {
		err = p.CheckDistances(distances, resultShape(queries, k)...)
	}
	if err == nil {
		err = checkIntegers(indices, resultShape(queries, k))
	}
	if err != nil {
		return pipeline.Job{}, err
	}
	if k == 0 {
		p.X.Rows, p.Square = 0, false
	}
	when := screening(p, distances, indices)
	return p.Job(func(p metric.Problem) pipeline.Job {
		s := &search{Problem: p, k: k, excludeSelf: set.excludeSelf, distances: distances.Matrix(), indices: indices.Matrix()}
		if when == metric.ScreenLater && !p.Y.OnGPU() { // the points may have been uploaded since
			return s.screeningLater()
		}
		job := s.engines()
		job.Cost.CPUSeconds *= 1 + set.repeats
		job.Plans = func(site *pipeline.Site) error { return s.onSite(site, job.GPU, s.nearestInParts) }
		return job
	}, when, distances, indices), nil
}

// NearestResult describes the distances of Nearest.
func (set Set) NearestResult(queries array.View, k int) (array.View, error) {
	p, err := set.checkNearest(queries, k)
	if err != nil {
		return array.View{}, err
	}
	return p.Result(resultShape(queries, k)...), nil
}

// resultShape returns the shape of a result that has the given axes for each query.
func resultShape(queries array.View, each ...int) []int {
	if len(queries.Shape) == 1 {
		return each
	}
	return append([]int{queries.Shape[0]}, each...)
}

func checkIntegers(v array.View, shape []int) error {
	if err := v.CheckShape(shape...); err != nil || v.DType == array.Int64 {
		return err
	}
	return status.Errorf(status.BadType, "%s is %v; it must be int64.", v.Name, v.DType)
}

func (set Set) check(queries array.View) (p metric.Problem, err error) {
	switch len(queries.Shape) {
	case 1:
		queries.Shape, queries.Strides = []int{1, queries.Shape[0]}, append([]array.Bytes{0}, queries.Strides...)
	case 2:
	default:
		return p, status.Errorf(status.BadArgument, "%s must have 2 dimensions, a point in each row, or 1 for a single point, not %d.",
			queries.Name, len(queries.Shape))
	}
	if p, err = set.problem(queries); err == nil && set.excludeSelf && p.X.Rows != p.Y.Rows {
		err = status.Errorf(status.BadArgument, "exclude_self is for a set against itself, but the search has %s and %s.",
			status.Count(p.X.Rows, "query", "queries"), status.Count(p.Y.Rows, "point", "points"))
	}
	return p, err
}

func (set Set) checkNearest(queries array.View, k int) (metric.Problem, error) {
	p, err := set.check(queries)
	switch {
	case err != nil:
	case k < 0:
		err = status.Errorf(status.BadArgument, "k is %d; it must not be negative.", k)
	case set.excludeSelf && k > 0 && k >= p.Y.Rows:
		err = status.Errorf(status.BadArgument, "k is %d, but with exclude_self each query has only %s.",
			k, status.Count(max(p.Y.Rows-1, 0), "other point", "other points"))
	case k > 1 && p.Y.Rows == 1:
		err = status.Errorf(status.BadArgument, "k is %d, but there is only 1 point.", k)
	case k > p.Y.Rows:
		err = status.Errorf(status.BadArgument, "k is %d, but there are only %d points.", k, p.Y.Rows)
	}
	return p, err
}
