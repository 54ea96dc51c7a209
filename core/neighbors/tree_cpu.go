package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/spatial"
	"cuferry/kernels/cpu/boxes"
	"cuferry/kernels/cpu/pairs"
)

// These are rough times on one core for the parts of a walk: choosing and measuring a group, each dimension of that
// measuring, measuring a group with a Ruler, inserting a point into the list, and moving one neighbour along the list.
const groupSeconds, groupDimSeconds, rulerSeconds, insertSeconds, moveSeconds = 25e-9, 2e-9, 300e-9, 30e-9, 0.05e-9

// querySeconds is roughly what one walk takes.
func (t *treeSearch) querySeconds() float64 {
	layout, each := spatial.NewLayout(t.Y.Rows, t.Dims(), spatial.CPUWidth), groupSeconds+groupDimSeconds*float64(t.Dims())
	if kernel := boxes.Best[float32](t.norm.FirstTerm()); !t.norm.OneSum() || !kernel.HasSum() {
		each += rulerSeconds
	}
	leaves, others, entries := t.walkWork(&layout)
	return (leaves+others)*each + entries*(insertSeconds+moveSeconds*float64(t.k))
}

// orderingSeconds is roughly what ordering that many points takes, and building a tree of them.
func (t *treeSearch) orderingSeconds(points int) float64 {
	layout := spatial.NewLayout(max(points, 1), t.Dims(), spatial.CPUWidth)
	return float64(points*(layout.Cuts()+t.Dims())) * spatial.CutSeconds
}

// serialSeconds is the time that more threads cannot shorten. Only one thread can make the first cut, two the next cuts, and
// so on.
func (t *treeSearch) serialSeconds() float64 {
	points := t.pointsToOrder()
	if !t.Square {
		points += t.X.Rows
	}
	return 2 * float64(points) * spatial.CutSeconds
}

func (t *treeSearch) cpuSeconds() float64 {
	seconds := treeStartSeconds + t.orderingSeconds(t.pointsToOrder()) + float64(t.X.Rows)*t.querySeconds()
	if !t.Square {
		seconds += t.orderingSeconds(t.X.Rows)
	}
	return seconds
}

func (t *treeSearch) onCPU(call *pipeline.Call) error {
	if t = (&treeSearch{t.search, t.norm.OnCPU(t.Dims())}); t.Wide() {
		return walkOnCPU[float64](call, t)
	}
	return walkOnCPU[float32](call, t)
}

// walkOnCPU takes the queries in their own order in space, so that each finds in the cache what the last one used.
func walkOnCPU[T pairs.Float](call *pipeline.Call, t *treeSearch) error {
	const chunkSeconds = 200e-6
	rows, seconds, kernel := t.X.Rows, t.querySeconds(), boxes.Best[T](t.norm.FirstTerm())
	each := int(1 + chunkSeconds/seconds)
	layOut := func(memory *scratch) *walker[T] { return newWalker(t, kernel, memory, each) }
	var size scratch
	layOut(&size)
	work := pipeline.Work{Chunks: array.CeilDiv(rows, each), Seconds: float64(rows) * seconds, Scratch: size.used}
	call.Begin(treeMethod+", "+kernel.Name, work.Chunks, float64(rows))

	memory := pipeline.Arena{Call: call}
	defer memory.Release()
	tree, queries, err := treeAndQueries[T](&memory, t)
	if err == nil { // the threads write rows from all over the result, and would contend for its fresh pages
		err = call.Touch(t.results()...)
	}
	if err != nil {
		return err
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		walker, count := layOut(&scratch{base: w.Scratch}), min(each, rows-chunk*each)
		walker.tree, walker.worker = tree, w
		search := walker.findNearest
		if t.ball != nil {
			search = walker.findWithin
		}
		defer call.Advance(float64(count))
		return search(count, func(number int) ([]T, int) { return queries.At(chunk*each + number) })
	})
}

// treeAndQueries builds the tree of the points, unless an index has it, and orders the queries.
func treeAndQueries[T pairs.Float](memory *pipeline.Arena, t *treeSearch) (tree *spatial.CPUTree[T], queries *spatial.Order[T], err error) {
	order := func(set metric.Points) (*spatial.Order[T], error) {
		return spatial.NewOrder[T](memory, array.Shape(t.Working, set.Rows, t.Dims()), set.Read, t.norm.Stretch())
	}
	build := func(treeMemory *pipeline.Arena) (_ *spatial.CPUTree[T], err error) {
		if queries, err = order(t.Y); err != nil {
			return nil, err
		}
		return spatial.NewCPUTree(treeMemory, queries)
	}
	if t.Store != nil {
		tree, err = pipeline.Keep(memory.Call, t.Store, treeMethod, build)
	} else {
		tree, err = build(memory)
	}
	if err == nil && !t.Square {
		queries, err = order(t.X)
	}
	return tree, queries, err
}
