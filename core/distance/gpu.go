package distance

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

const (
	module       = cuda.Module("distance")
	blockThreads = 256 // THREADS in distance.cu
)

type gpuJob struct {
	problem
	plan gpuPlan
}

func (p problem) onGPU(limits pipeline.Limits) pipeline.Plan {
	job := gpuJob{p, planGPU(p.shape(), limits)}
	plan := job.plan.buffers()
	plan.Run = job.run
	return plan
}

func (j gpuJob) run(crew *pipeline.Crew) error {
	tiles, method := j.plan.tiling, "direct"
	if tiles.mirrored {
		method += ", mirrored"
	}
	crew.Begin(method, tiles.count(), tiles.terms(j.x.Cols))
	if tiles.count() == 0 {
		return nil
	}
	if j.plan.xResident {
		if err := crew.Broadcast("points", sharedX, j.x); err != nil {
			return err
		}
	}
	if j.plan.yResident && !j.square {
		if err := crew.Broadcast("points", sharedY, j.y); err != nil {
			return err
		}
	}
	return crew.Each("tile", tiles.count(), func(l *pipeline.Lane, chunk int) error {
		return j.computeTile(crew.Call, l, tiles.at(chunk))
	})
}

// panel is some columns of some rows of an input, in GPU memory.
type panel struct {
	start device.Buffer
	pitch int // elements from one row to the next
}

func (j gpuJob) computeTile(call *pipeline.Call, l *pipeline.Lane, t tile) error {
	columns, step := j.x.Cols, j.plan.runs*pairs.Run
	yShared := l.Shared[sharedY]
	if j.square {
		yShared = l.Shared[sharedX]
	}
	// With no columns at all, one empty slab still writes the zeros.
	for slab := 0; slab < max(columns, 1); slab += j.plan.slab {
		width := min(j.plan.slab, columns-slab)
		x, err := j.place(l, j.x, t.top, t.rows, slab, width, j.plan.xResident, l.Shared[sharedX], l.Own[ownX])
		if err != nil {
			return err
		}
		y, err := j.place(l, j.y, t.left, t.cols, slab, width, j.plan.yResident, yShared, l.Own[ownY])
		if err != nil {
			return err
		}
		for done := 0; done < max(width, 1); done += step {
			length := min(step, width-done)
			closes := slab+done+length == columns
			if err := j.sum(l, t, j.skip(x, done), j.skip(y, done), length, slab+done == 0, closes); err != nil {
				return err
			}
			call.Advance(terms(t.rows, t.cols, length, closes))
		}
	}
	result := j.out.Block(t.top, t.left, t.rows, t.cols)
	if err := l.Download(result, l.Own[ownOut]); err != nil {
		return err
	}
	if j.plan.tiling.mirrored {
		j.mirror(t, result)
	}
	return nil
}

// place finds a block of an input in its shared buffer or, if it is not resident, sends it to the lane's own.
func (j gpuJob) place(l *pipeline.Lane, input array.Matrix, row, rows, column, columns int,
	resident bool, shared, own device.Buffer,
) (panel, error) {
	if resident {
		return j.skip(panel{shared, input.Cols}, row*input.Cols+column), nil
	}
	return panel{own, columns}, l.Upload(own, input.Block(row, column, rows, columns))
}

func (j gpuJob) skip(p panel, elements int) panel {
	return panel{p.start.From(j.x.DType.Bytes(elements)), p.pitch}
}

// sum adds some columns to a tile's sums. They may open the sums, and may close them into the result.
func (j gpuJob) sum(l *pipeline.Lane, t tile, x, y panel, columns int, opens, closes bool) error {
	carry, partials := l.Own[ownCarry], l.Own[ownPartials]
	if j.wide() {
		carry = l.Own[ownOut]
	}
	runs := max(1, array.CeilDiv(columns, pairs.Run))
	if runs == 1 {
		partials = device.Buffer{}
	}
	destination := []pipeline.Arg{
		pipeline.Ptr(carry), pipeline.Ptr(l.Own[ownOut]), pipeline.Bool(opens), pipeline.Bool(closes), pipeline.Bool(j.root),
	}
	kernel := j.plan.kernel()
	err := l.Launch(pipeline.Grid{
		Module: module, Kernel: "distance_" + kernel.name + "_" + j.x.DType.String(),
		Blocks:  array.CeilDiv(t.rows, kernel.rows) * array.CeilDiv(t.cols, kernel.cols) * runs,
		Threads: blockThreads, BlockWork: terms(1, 1, min(columns, pairs.Run), true),
		Args: append([]pipeline.Arg{
			pipeline.Ptr(x.start), pipeline.Int(x.pitch), pipeline.Ptr(y.start), pipeline.Int(y.pitch),
			pipeline.Int(t.rows), pipeline.Int(t.cols), pipeline.Int(columns), pipeline.Ptr(partials),
		}, destination...),
	})
	if err != nil || runs == 1 {
		return err
	}
	return l.Launch(pipeline.Grid{
		Module: module, Kernel: "distance_fold_" + j.x.DType.String(),
		Blocks:  array.CeilDiv(t.rows*t.cols, blockThreads),
		Threads: blockThreads, BlockWork: terms(1, 1, runs, true),
		Args: append([]pipeline.Arg{pipeline.Ptr(partials), pipeline.Int(t.rows * t.cols), pipeline.Int(runs)}, destination...),
	})
}
