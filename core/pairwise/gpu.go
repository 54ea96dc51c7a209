package pairwise

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

func (t table) onGPU(limits pipeline.Limits) pipeline.Plan {
	plan := planGPU(t.shape(), limits)
	plan.Run = func(exec *pipeline.Executor) error { return t.runGPU(exec, plan) }
	return plan.Plan
}

func (t table) runGPU(exec *pipeline.Executor, plan *gpuPlan) error {
	tiles, method := plan.tiles.Tiling, t.Engine()
	if tiles.Mirrored && !t.out.condensed || plan.helped {
		method += ", mirrored"
	}
	if plan.banded {
		method += ", in bands"
	}
	exec.Begin(method, tiles.Count(), tiles.Terms(t.Dims()))
	if t.out.Bytes() == 0 {
		return nil
	}
	if !exec.Resident() && !plan.helped {
		t.Problem = t.Screened()
	}
	job := &gpuJob{table: t, plan: plan, exec: exec}
	if plan.tiles.Workspaces > 0 {
		job.turns = exec.NewTurns(plan.tiles.Workspaces)
	}
	run := job.inAnyOrder
	switch {
	case plan.banded:
		run = job.inBands
	case plan.helped:
		run = job.withHelp
	}
	if err := run(); err != nil || job.ordinary {
		return err
	}
	return t.repairOnHost(exec.Call)
}

// gpuJob is one attempt at a table.
type gpuJob struct {
	table
	plan  *gpuPlan
	exec  *pipeline.Executor
	turns pipeline.Turns
	// ordinary says that the points are known to hold no extreme value.
	ordinary bool
}

func (j *gpuJob) inAnyOrder() error {
	if err := j.Hold(j.exec, &j.plan.tiles); err != nil {
		return err
	}
	tiles := j.plan.tiles.Tiling
	chunks := tiles.Count()
	if j.Unsurveyed {
		chunks++
	}
	return j.exec.Each("tile", chunks, func(l *pipeline.Lane, chunk int) error {
		if chunk == tiles.Count() {
			return j.Survey(l, j.plan.survey.On(l))
		}
		part := tiles.At(chunk)
		if j.plan.tiles.Workspaces > 0 && j.plan.touches && !j.out.condensed {
			j.out.at(part).Touch() // while it may have to wait for its turn anyway
		}
		return j.computeTile(l, part)
	})
}

func (j *gpuJob) computeTile(l *pipeline.Lane, part metric.Tile) error {
	plan := j.plan
	to, needsImage := metric.Placement{Sums: plan.sums.On(l), Pitch: part.Cols}, plan.tiles.Tiling.NeedsImage(part)
	if plan.inPlace {
		to = metric.Placement{Sums: pipeline.Address(j.out.at(part)), Pitch: j.out.Cols}
		if needsImage && plan.tiles.OneKernel() {
			to.Image, needsImage = pipeline.Address(j.out.facing(part)), false
		}
	}
	transposes := needsImage && plan.image.Size > 0
	err := j.inTurn(l, func(summer *metric.GPUSummer) error {
		if err := summer.ComputeAt(part, to); err != nil || !transposes {
			return err
		}
		return l.Upload(plan.image.On(l), l.Dense(to.Sums, j.Working, part.Rows, part.Cols).T())
	})
	if err == nil && !plan.inPlace {
		err = j.deliver(l, part, to.Sums)
	}
	switch {
	case err != nil:
		return err
	case !needsImage:
		return j.clearDiagonal(l, part, plan.zero.On(l))
	case transposes:
		return j.deliver(l, part.Image(), plan.image.On(l))
	case j.out.OnGPU():
		return l.Copy(j.out.facing(part), j.out.at(part))
	default: // the bus is busy with sets that do not fit
		array.Stream(j.out.facing(part), j.out.at(part))
		return nil
	}
}

// inTurn queues a tile's kernels, once the lane has a workspace.
func (j *gpuJob) inTurn(l *pipeline.Lane, queue func(*metric.GPUSummer) error) error {
	summer := metric.NewGPUSummer(j.Problem, &j.plan.tiles, l, j.exec.Advance)
	if j.plan.tiles.Workspaces == 0 {
		return queue(summer)
	}
	return j.turns.Take(l, func(turn int) error {
		summer.UseWorkspace(turn)
		return queue(summer)
	})
}

// deliver brings a finished tile into the result.
func (t table) deliver(l *pipeline.Lane, part metric.Tile, sums device.Buffer) error {
	switch {
	case !t.out.condensed && !t.Narrow:
		return l.Download(t.out.at(part), sums)
	case t.out.OnGPU():
		values, blocks := metric.Distances(part, sums)
		return l.Launch(cuda.StoreDistances{
			Type: t.Working, Tile: values, Condensed: t.out.points, Narrow: t.Narrow, Out: pipeline.Strided(t.out.Matrix),
		}, blocks, 1)
	default:
		return l.Receive(sums, t.Working, part.Rows, part.Cols, func(row, col int, piece array.Matrix) error {
			t.out.put(part.Top+row, part.Left+col, piece, array.Stream)
			return nil
		})
	}
}

func (t table) clearDiagonal(l *pipeline.Lane, part metric.Tile, zero device.Buffer) error {
	diagonal := t.out.diagonal(part)
	if !diagonal.OnGPU() {
		t.out.clearDiagonal(part)
		return nil
	}
	zeros := l.Dense(zero, diagonal.DType, 1, 1)
	zeros.Cols, zeros.ColStride = diagonal.Cols, 0
	if err := l.Fill(zero, 0); err != nil {
		return err
	}
	return l.Copy(diagonal, zeros)
}
