package neighbors

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/core/status"
)

// A radius search first counts each query's neighbours, and keeps those that it finds for as long as they are few. Only then
// is the result allocated. If not all were kept, the search is done a second time, and writes them in their places.

// usualNeighbours is the guess on which the choice of an engine rests.
const usualNeighbours = 32

// ball holds what a radius search needs in place of k.
type ball struct {
	radius     float64
	countsOnly bool
	space      array.Space // of the lists
	// site is the GPUs of the attempt that is under way, or nil on the CPU.
	site *pipeline.Site
	// sink takes the neighbours of the pass that is under way.
	sink sink
}

// run is a count of neighbours of one query.
type run struct{ query, count int }

// piece is some runs, none of them empty, whose neighbours lie one after another.
type piece struct {
	runs  []run
	total int
	// sorted says that each run is in order.
	sorted bool
}

func (p *piece) add(query, count int) {
	if count > 0 {
		p.runs, p.total = append(p.runs, run{query, count}), p.total+count
	}
}

// fetch writes the neighbours of a piece to two dense rows, in either kind of memory.
type fetch func(distances, indices array.Matrix) error

// sink takes pieces from any number of threads. A query may have runs in several.
type sink interface {
	// wantsLists reports whether the sink needs the neighbours themselves, and not only their counts. Once it has returned
	// false, it always will.
	wantsLists() bool
	// take takes one piece. The fetch may be nil if the lists are not wanted.
	take(piece, fetch) error
	// restart forgets all that it has taken.
	restart() error
	// foresee gives the sink estimates of the number of neighbours in all, and of the GPU instructions that another pass
	// would take.
	foresee(neighbours, instructions float64)
	// expected returns about how many neighbours a query has.
	expected() int
	// counted returns the number of neighbours of each of some consecutive queries, or nil if that is not known.
	counted(top, rows int) []uint32
}

// keyOf returns the key of the largest distance of the working type that is at most the given one.
func (s *search) keyOf(distance float64) uint64 {
	if s.Wide() {
		return selection.KeyOf(distance)
	}
	rounded := float32(distance)
	if float64(rounded) > distance {
		rounded = math.Nextafter32(rounded, float32(math.Inf(-1)))
	}
	return selection.KeyOf(rounded)
}

// Within is the job of making the lists of the points within a radius of each query. They are set only if it succeeds.
func (set Set) Within(queries array.View, radius float64, lists *Lists) (pipeline.Job, error) {
	p, err := set.checkWithin(queries, radius)
	if err != nil {
		return pipeline.Job{}, err
	}
	return set.radiusJob(p, ball{radius: radius, space: p.Result().Space}, func(s *search, call *pipeline.Call, pass func(sink) error) error {
		const firstShare = 0.75 // of the progress
		first, err := newFirstPass(call, s)
		defer first.release()
		if err == nil {
			err = call.Stage(0, firstShare, func() error { return pass(first) })
		}
		if err != nil {
			return err
		}
		return call.Stage(firstShare, 1, func() error { return first.makeLists(pass, lists) })
	}), nil
}

// CountWithin is the job of counting the points within a radius of each query.
func (set Set) CountWithin(queries array.View, radius float64, counts array.View) (pipeline.Job, error) {
	p, err := set.checkWithin(queries, radius)
	if err == nil {
		err = checkIntegers(counts, resultShape(queries))
	}
	if err != nil {
		return pipeline.Job{}, err
	}
	row := counts
	if len(row.Shape) == 0 {
		row.Shape, row.Strides = []int{1}, []array.Bytes{row.DType.Size()}
	}
	return set.radiusJob(p, ball{radius: radius, countsOnly: true}, func(s *search, call *pipeline.Call, pass func(sink) error) error {
		all, err := newFirstPass(call, s)
		defer all.release()
		if err == nil {
			err = pass(all)
		}
		if err != nil {
			return err
		}
		return storeRow(call, counts.Name, row.Matrix(), all.counts)
	}, counts), nil
}

func (set Set) checkWithin(queries array.View, radius float64) (metric.Problem, error) {
	p, err := set.check(queries)
	switch {
	case err != nil:
	case math.IsNaN(radius):
		err = status.Errorf(status.BadArgument, "the radius is NaN; it must be a number.")
	case radius < 0 && !p.MayBeNegative():
		err = status.Errorf(status.BadArgument, "the radius is %g; it must not be negative.", radius)
	}
	return p, err
}

// radiusJob returns the job of a radius search. On each device that is tried, it calls collect to make the result, and gives
// it a function that makes one pass over all the pairs.
func (set Set) radiusJob(p metric.Problem, b ball, collect func(*search, *pipeline.Call, func(sink) error) error, outputs ...array.View) pipeline.Job {
	return p.Job(func(p metric.Problem) pipeline.Job {
		s, empty := &search{Problem: p, k: min(usualNeighbours, p.Y.Rows), excludeSelf: set.excludeSelf, ball: &b}, p.X.Rows == 0 || p.Y.Rows == 0
		var engines pipeline.Job
		if !empty {
			engines = s.engines()
		}
		attempt := func(call *pipeline.Call, site *pipeline.Site, pass func() error) error {
			b.site = site
			return collect(s, call, func(to sink) error {
				if b.sink = to; empty {
					return nil
				}
				return pass()
			})
		}
		return pipeline.Job{
			Cost: engines.Cost, Final: isTooLarge,
			CPU: func(call *pipeline.Call) error { return attempt(call, nil, func() error { return engines.CPU(call) }) },
			Plans: func(site *pipeline.Site) error {
				return attempt(site.Call, site, func() error { return s.onSite(site, b.restarting(engines.GPU), s.withinParts) })
			},
		}
	}, metric.ScreenFirst, outputs...)
}

// restarting wraps the engines' plans so that, if one fails half way, the sink is cleared before the next one runs.
func (b *ball) restarting(engines func(pipeline.Limits) pipeline.Plan) func(pipeline.Limits) pipeline.Plan {
	return runningAgain(engines, func(error) error { return b.sink.restart() })
}

// onlyOnce wraps the engines' plans so that, once one has failed, the later ones return its error. It is for a part of the
// points, whose neighbours cannot be removed from the sink without those of the other parts.
func onlyOnce(engines func(pipeline.Limits) pipeline.Plan) func(pipeline.Limits) pipeline.Plan {
	return runningAgain(engines, func(failure error) error { return failure })
}

func runningAgain(engines func(pipeline.Limits) pipeline.Plan, recoverFrom func(error) error) func(pipeline.Limits) pipeline.Plan {
	var failure error
	return func(limits pipeline.Limits) pipeline.Plan {
		plan := engines(limits)
		run := plan.Run
		plan.Run = func(exec *pipeline.Executor) error {
			if failure != nil {
				failure = recoverFrom(failure)
			}
			if failure == nil {
				failure = run(exec)
			}
			return failure
		}
		return plan
	}
}

func (s *search) withinParts(site *pipeline.Site, cut partition) error {
	if err := s.ball.sink.restart(); err != nil { // a plan for all the points may have failed
		return err
	}
	return s.eachPart(site, cut, func(_ *search, run func() error) error { return run() })
}

// selfOf returns the row of Y that a query leaves out. That row may lie far outside Y, so that nothing is left out.
func (s *search) selfOf(query int) int {
	if !s.excludeSelf {
		return math.MinInt / 2
	}
	return query - s.firstPoint
}
