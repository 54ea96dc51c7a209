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
	tiles, method := plan.tiles.Tiling, "direct"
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
	err := exec.Each("tile", tiles.Count(), func(l *pipeline.Lane, chunk int) error {
		part, sums := tiles.At(chunk), plan.sums.On(l)
		if part.Cols == 0 {
			return nil
		}
		if plan.inPlace {
			sums = pipeline.Address(t.out.at(part))
		}
		if err := metric.NewGPUSummer(t.Problem, &plan.tiles, l, exec.Advance).Compute(part, sums); err != nil {
			return err
		}
		return t.deliver(l, part, tiles.ToMirror(part), sums)
	})
	switch {
	case err != nil:
		return err
	case t.out.OnGPU():
		return t.clearDiagonalOnGPU(exec, plan.zero)
	default:
		return t.finishOnHost(exec.Call)
	}
}

// deliver brings a finished tile into the result, and the image of a part of it.
func (t table) deliver(l *pipeline.Lane, part, mirrored metric.Tile, sums device.Buffer) (err error) {
	switch {
	case !t.out.condensed && !t.Narrow:
		err = l.Download(t.out.at(part), sums)
	case t.out.OnGPU():
		values, blocks := metric.Distances(part, sums)
		err = l.Launch(cuda.StoreDistances{
			Type: t.Working, Tile: values, Condensed: t.out.points, Narrow: t.Narrow, Out: pipeline.Strided(t.out.Matrix),
		}, blocks, 1)
	default:
		err = l.Receive(sums, t.Working, part.Rows, part.Cols, func(row, col int, piece array.Matrix) error {
			t.out.put(part.Top+row, part.Left+col, piece, array.Stream)
			return nil
		})
	}
	switch {
	case err != nil || mirrored.Cols == 0:
		return err
	case t.out.OnGPU():
		return l.Copy(t.out.facing(mirrored), t.out.at(mirrored))
	default:
		array.Stream(t.out.facing(mirrored), t.out.at(mirrored))
		return nil
	}
}

func (t table) clearDiagonalOnGPU(exec *pipeline.Executor, zero pipeline.Buffer) error {
	diagonal := t.out.diagonal()
	return exec.Each("clearing the diagonal", diagonal.Rows, func(l *pipeline.Lane, _ int) error {
		zeros := l.Dense(zero.On(l), diagonal.DType, 1, 1)
		zeros.Cols, zeros.ColStride = diagonal.Cols, 0
		if err := l.Fill(zero.On(l), 0); err != nil {
			return err
		}
		return l.Copy(diagonal, zeros)
	})
}
