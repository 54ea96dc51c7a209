package fft

import (
	"cuferry/core/array"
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
