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
	if tiles.Mirrored && !t.out.condensed || tiles.Step > 0 {
		method += ", mirrored"
	}
	exec.Begin(method, tiles.Count(), tiles.Terms(t.Dims()))
	if t.out.Bytes() == 0 {
		return nil
	}
	if !exec.Resident() {
		t.Problem = t.Screened()
	}
	if err := t.Hold(exec, &plan.tiles); err != nil {
		return err
	}
	chunks := tiles.Count()
	if t.Unsurveyed {
		chunks++
	}
	err := exec.Each("tile", chunks, func(l *pipeline.Lane, chunk int) error {
		if chunk == tiles.Count() {
			return t.Survey(l, plan.survey.On(l))
		}
		return t.computeTile(metric.NewGPUSummer(t.Problem, &plan.tiles, l, exec.Advance), l, plan, tiles.At(chunk))
	})
	if err != nil {
		return err
	}
	return t.repairOnHost(exec.Call)
}

func (t table) computeTile(summer *metric.GPUSummer, l *pipeline.Lane, plan *gpuPlan, part metric.Tile) error {
	if part.Cols == 0 {
		return nil
	}
	to, mirrored := metric.Placement{Sums: plan.sums.On(l), Pitch: part.Cols}, plan.tiles.Tiling.ToMirror(part)
	if plan.inPlace {
		to = metric.Placement{Sums: pipeline.Address(t.out.at(part)), Pitch: t.out.Cols}
		if mirrored == part && plan.tiles.OneKernel() {
			to.Image, mirrored = pipeline.Address(t.out.facing(part)), metric.Tile{}
		}
	}
	err := summer.ComputeAt(part, to)
	if err == nil && !plan.inPlace {
		err = t.deliver(l, part, to.Sums)
	}
	if err == nil {
		err = t.mirror(l, mirrored)
	}
	if err != nil {
		return err
	}
	return t.clearDiagonal(l, part, plan.zero.On(l))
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

// mirror copies a part of the result to its image across the diagonal.
func (t table) mirror(l *pipeline.Lane, part metric.Tile) error {
	switch {
	case part.Cols == 0:
		return nil
	case t.out.OnGPU():
		return l.Copy(t.out.facing(part), t.out.at(part))
	default:
		array.Stream(t.out.facing(part), t.out.at(part))
		return nil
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
