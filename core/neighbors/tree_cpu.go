package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/core/spatial"
	"cuferry/kernels/cpu/boxes"
	"cuferry/kernels/cpu/pairs"
)

// What the parts of a walk take on one core, roughly: choosing and measuring a group, each dimension of that, measuring one
// with a Ruler, a point's entry into the list, and each neighbour that it moves there.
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
	layout := spatial.NewLayout(points, t.Dims(), spatial.CPUWidth)
	return float64(points*(layout.Cuts()+t.Dims())) * spatial.CutSeconds
}

// serialSeconds is for the first cuts, which are one thread's work, and then that of two, four and so on.
func (t *treeSearch) serialSeconds() float64 {
	points := t.Y.Rows
	if !t.Square {
		points += t.X.Rows
	}
	return 2 * float64(points) * spatial.CutSeconds
}

func (t *treeSearch) cpuSeconds() float64 {
	const startSeconds = 30e-6
	seconds := startSeconds + t.orderingSeconds(t.Y.Rows) + float64(t.X.Rows)*t.querySeconds()
	if !t.Square {
		seconds += t.orderingSeconds(t.X.Rows)
	}
	return seconds
}

func (t *treeSearch) onCPU(call *pipeline.Call) error {
	if t.Wide() {
		return walkOnCPU[float64](call, t)
	}
	return walkOnCPU[float32](call, t)
}

// walkOnCPU takes the queries in their own order in space, so that each finds in the cache what the last one used.
func walkOnCPU[T pairs.Float](call *pipeline.Call, t *treeSearch) error {
	const chunkSeconds = 200e-6
	rows, seconds, kernel := t.X.Rows, t.querySeconds(), boxes.Best[T](t.norm.FirstTerm())
	each := int(1 + chunkSeconds/seconds)
	work := pipeline.Work{
		Chunks: array.CeilDiv(rows, each), Seconds: float64(rows) * seconds, Scratch: selection.NeighbourBytes * array.Bytes(t.k+boxes.Width),
	}
	call.Begin(treeMethod+", "+kernel.Name, work.Chunks, float64(rows))

	memory := pipeline.Arena{Call: call}
	defer memory.Release()
	order := func(set metric.Points) (*spatial.Order[T], error) {
		return spatial.NewOrder[T](&memory, array.Shape(t.Working, set.Rows, t.Dims()), set.Read, t.norm.Stretch())
	}
	queries, err := order(t.Y)
	if err != nil {
		return err
	}
	tree, err := spatial.NewCPUTree(&memory, queries)
	if err == nil && !t.Square {
		queries, err = order(t.X)
	}
	if err == nil { // threads would meet at the fresh pages, since they write rows from all over
		err = call.Touch(t.distances.Batch(), t.indices.Batch())
	}
	if err != nil {
		return err
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		walker, end := newWalker(t, tree, kernel, w), min((chunk+1)*each, rows)
		for place := chunk * each; place < end; place++ {
			query, row := queries.At(place)
			nearest, err := walker.find(query, row)
			if err != nil {
				return err
			}
			t.writeRow(row, nearest)
		}
		call.Advance(float64(end - chunk*each))
		return nil
	})
}

// writeRow takes neighbours whose keys are those of float64.
func (t *treeSearch) writeRow(row int, nearest []selection.Neighbour) {
	for col, n := range nearest {
		if at, distance := t.distances.At(row, col), selection.DistanceOf[float64](n.Key); t.distances.DType == array.Float64 {
			*(*float64)(at) = distance
		} else {
			*(*float32)(at) = float32(distance)
		}
		*(*int64)(t.indices.At(row, col)) = int64(n.Point)
	}
}
