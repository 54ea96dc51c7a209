//go:build cuda

package fft

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	cpu "cuferry/kernels/cpu/fft"
)

// These tests use whichever CUDA driver the process finds: the simulated one, or a real one.

// onGPU transforms in place where the types and lengths allow.
func onGPU(t require.TestingT, b batch, to, from array.Matrix) {
	job := pipeline.Job{GPU: func(pipeline.Limits) pipeline.Plan {
		plan := pipeline.Plan{Lanes: 1}
		g, values := b.OnGPU(&plan, b.rows, b.size), plan.AddShared(from.Bytes())
		bins, work := values, plan.AddPerLane(g.Work)
		if b.Bins < b.N || from.DType != b.Type {
			bins = plan.AddShared(to.Bytes())
		}
		plan.Run = func(exec *pipeline.Executor) error {
			return exec.Each("batch", 1, func(l *pipeline.Lane, _ int) error {
				err := g.Prepare(l)
				if err == nil {
					err = l.Upload(values.On(l), from)
				}
				if err == nil {
					err = g.Transform(l, b.direction, bins.On(l), l.Dense(values.On(l), from.DType, b.rows, b.N), work.On(l))
				}
				if err == nil {
					err = l.Download(to, bins.On(l))
				}
				return err
			})
		}
		return plan
	}}
	_, err := pipeline.Run(job, pipeline.Options{Device: "gpu"})
	require.NoError(t, err)
}

func TestAGPUComputesTheDFT(t *testing.T) {
	for _, b := range batches() {
		b.check(t, onGPU)
	}
}

func requireTheCPUsBits(t require.TestingT, b batch, from array.Matrix) {
	want, got := b.transform(t, onCPU, from), b.transform(t, onGPU, from)
	const vectorSpeed = 1e9 // plain Go, which is slower, does not fuse its multiplications
	require.True(t, slices.EqualFunc(want, got, func(a, b complex128) bool {
		if cpu.SpeedOf[float64]() < vectorSpeed {
			return math.Hypot(real(a-b), imag(a-b)) < 1e-10
		}
		return math.Float64bits(real(a)) == math.Float64bits(real(b)) && math.Float64bits(imag(a)) == math.Float64bits(imag(b))
	}), "%v", b)
}

func TestAGPUGivesTheCPUsBitsInDoublePrecision(t *testing.T) {
	threePasses := batch{New(array.Complex128, 1<<20), Forward, 1, 0}
	for _, b := range append(batches(), threePasses) {
		if _, from := b.input(); b.Type == array.Complex128 {
			requireTheCPUsBits(t, b, from)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		b := drawBatch(t, array.Complex128)
		x, from := b.input()
		if rapid.Bool().Draw(t, "zeros") { // whose signs show the least difference in order
			clear(x[1:])
		}
		if rapid.Bool().Draw(t, "real") {
			from = from.Real()
		}
		requireTheCPUsBits(t, b, from)
	})
}
