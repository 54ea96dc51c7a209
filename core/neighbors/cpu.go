package neighbors

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

// mostNeighbours keeps the CPU's shortlists of a chunk within the scratch blocks that the pipeline reuses.
const mostNeighbours = 400_000

func planCPU(queries, points, k, threads int) chunking {
	const side = metric.CPUTile
	rows := min(side, max(array.CeilDiv(queries, 3*threads), side/4), mostNeighbours/max(k, 1))
	rows = max(1, min(metric.WholeBlocks(rows, pairs.MostRows), queries))
	return shard(metric.Tiling{Rows: queries, Cols: points, TileRows: rows, TileCols: side}, k, 3*threads-2)
}

// cpuSeconds is roughly what onCPU takes on one core.
func (s *search) cpuSeconds() float64 { return s.Cost(false, 0).CPUSeconds + s.choosingSeconds() }

// choosingSeconds is roughly what the shortlists take on one core. Each place in one changes hands some ten times.
func (s *search) choosingSeconds() float64 {
	return float64(s.X.Rows) * float64(min(10*s.k, s.Y.Rows)) * 30e-9
}

func (s *search) onCPU(call *pipeline.Call) error {
	if s.Wide() {
		return searchOnCPU[float64](call, s)
	}
	return searchOnCPU[float32](call, s)
}

func searchOnCPU[T pairs.Float](call *pipeline.Call, s *search) error {
	chunks, memory := planCPU(s.X.Rows, s.Y.Rows, s.k, call.Threads()), pipeline.Arena{Call: call}
	defer memory.Release()
	results, err := s.newAnswers(&memory, chunks)
	if err != nil {
		return err
	}
	// A worker's scratch is the summer's, the repairer's if there is one, and the shortlists.
	summer := metric.NewCPUSummer[T](s.Problem, chunks.Tiling, call.Advance)
	var repairer *metric.Repairer[T]
	listsAt := summer.ScratchBytes()
	if s.Repairs {
		repairer = metric.NewRepairer[T](s.Problem)
		listsAt += repairer.ScratchBytes()
	}
	call.Begin(summer.Method(), chunks.count(), chunks.Terms(s.Dims()))
	work := pipeline.Work{
		Chunks: chunks.count(), Seconds: s.Cost(false, 0).OnCPU(1) + s.choosingSeconds(),
		Scratch: listsAt + selection.NeighbourBytes*array.Bytes(chunks.TileRows*s.k),
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		b := chunks.at(chunk)
		lists := unsafe.Slice((*selection.Neighbour)(unsafe.Add(w.Scratch, listsAt)), b.rows*s.k)
		for vacate(lists, w.Stopped); b.remaining > 0; b.route = b.after(1) {
			t := s.tileAt(chunks, b)
			values, err := summer.Compute(w.Scratch, w.Stopped, t)
			if err == nil && s.Repairs {
				_, err = repairer.Repair(unsafe.Add(w.Scratch, summer.ScratchBytes()), w.Stopped, t.Top, t.Left, values)
			}
			if err != nil {
				return err
			}
			for row := range t.Rows {
				distances := array.RowOf[T](values, row)
				for i := 0; s.Narrow && i < len(distances); i++ {
					distances[i] = T(float32(distances[i]))
				}
				list, left := s.shortlist(lists, row), t.Left
				if self := t.Top + row - left; s.excludeSelf && self >= 0 && self < len(distances) {
					selection.OfferRow(list, left, distances[:self])
					distances, left = distances[self+1:], left+self+1
				}
				selection.OfferRow(list, left, distances)
			}
		}
		return results.deliver(b, lists, w.Stopped)
	})
}
