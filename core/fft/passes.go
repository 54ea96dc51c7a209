// Package fft computes batches of Fourier transforms, on the CPU and on a GPU.
package fft

import (
	"sync"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	cpu "cuferry/kernels/cpu/fft"
	"cuferry/kernels/cuda"
)

// columnLevels is the most levels of any pass but the last, which then reads global memory in whole lines.
const columnLevels = 8

// Pass is some levels of butterflies after some earlier ones, which a GPU does in one trip through its memory. It is
// fft::Pass in fft.cuh.
type Pass struct{ Done, Levels int }

// Passes divides a transform of 1 << levels values into passes, in the order of the forward transform.
func Passes(levels int) (passes []Pass) {
	done, before := 0, max(0, levels-cuda.FFTTileLevels)
	for count := array.CeilDiv(before, columnLevels); count > 0; count-- {
		passes = append(passes, Pass{done, (before - done) / count})
		done += (before - done) / count
	}
	return append(passes, Pass{done, levels - done})
}

// Roots is the table that fft::Tile takes, as a buffer of a plan. A GPU keeps it between calls.
type Roots struct{ pipeline.Buffer }

var (
	tileRootCache = &device.Cache{Size: array.Complex128.Bytes(cuda.FFTTile / 2)}
	tileRoots     = sync.OnceValue(func() []complex128 {
		roots := make([]complex128, cuda.FFTTile/2)
		for node := range roots {
			roots[node] = cpu.Root(node)
		}
		return roots
	})
)

// AddRoots adds the table to a plan.
func AddRoots(plan *pipeline.Plan) Roots { return Roots{plan.AddCached(tileRootCache)} }

// Fill sends the table to the lane's GPU, unless it is there. It must precede the first launch there that reads it.
func (r Roots) Fill(l *pipeline.Lane) error {
	return l.FillOnce(r.Buffer, func() error { return l.Upload(r.On(l), array.Raw(tileRoots())) })
}
