package convolution

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

func fullShape(samples, taps int) shape {
	return shape{
		rows: 1, samples: samples, taps: taps, outputs: samples + taps - 1,
		signal: array.Float32, filter: array.Float32, out: array.Float32,
	}
}

// anyShape draws that of a simplified problem, with lengths of every order up to 2^36.
func anyShape(t *rapid.T) shape {
	length := func(name string, bits int) int {
		return rapid.IntRange(1, 1<<rapid.IntRange(0, bits).Draw(t, name+" bits")).Draw(t, name)
	}
	dtype := rapid.SampledFrom([]array.DType{array.Float32, array.Int64, array.Complex128}).Draw(t, "dtype")
	rows, n, m := length("rows", 16), length("samples", 36), length("taps", 36)
	start := rapid.IntRange(0, n+m-2).Draw(t, "start")
	matrix := func(rows, cols int) array.Batch { return array.Shape(dtype, rows, cols).Batch() }
	s := problem{
		signal: operand{Batch: matrix(rows, n)}, filter: operand{Batch: matrix(1, m)}, start: start,
		out:    target{Batch: matrix(rows, rapid.IntRange(1, n+m-1-start).Draw(t, "outputs"))},
		method: method(rapid.IntRange(0, 2).Draw(t, "method")),
	}.simplified().shape()
	s.interleaved = rapid.Bool().Draw(t, "interleaved")
	return s
}

func TestSchemesFollowTheMethodAndNeverLetWrappingReachAnOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyShape(t)
		for _, c := range []scheme{s.cpuScheme(), s.gpuScheme(array.GiB), s.gpuScheme(array.MiB)} {
			require.True(t, s.method == auto || (s.method == direct) == (c.length == 0))
			require.Zero(t, c.section%c.part)
			if c.length == 0 {
				continue
			}
			require.LessOrEqual(t, c.lead+c.hop, c.window)
			require.LessOrEqual(t, c.parts(s), s.taps/leastPart+1)
			oneWindow := c.blocks(s) == 1 && c.lead == s.start && s.samples+s.taps-1-c.window <= c.lead
			require.True(t, oneWindow || c.part-1 <= c.lead)
		}
	})
}

func TestGPUPlansFitTheirMemoryAndTheKernelsIndices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyShape(t)
		limits := pipeline.Limits{
			Memory: 256 * array.KiB << rapid.IntRange(0, 20).Draw(t, "memory"),
			Lanes:  rapid.IntRange(1, 64).Draw(t, "lanes"), GPUs: rapid.IntRange(1, 3).Draw(t, "GPUs"),
			Pinned: rapid.Bool().Draw(t, "pinned"),
		}
		fromHost := planGPU(s, limits).scheme
		if flag := rapid.Bool(); flag.Draw(t, "resident") {
			s.place = place{true, flag.Draw(t, "signal"), flag.Draw(t, "filter"), flag.Draw(t, "out")}
			limits.Resident = flag.Draw(t, "all resident")
		}
		plan := planGPU(s, limits)
		require.Equal(t, fromHost, plan.scheme)
		require.LessOrEqual(t, plan.bytes(plan.lanes), limits.Memory)
		require.LessOrEqual(t, plan.lanes, limits.Lanes)
		_, b := plan.buffers()
		span, _ := plan.span(plan.tiles.tileCols, min(plan.slab, s.taps))
		windows := plan.tiles.tileRows * array.CeilDiv(plan.tiles.tileCols, plan.scheme.hop)
		require.Less(t, max(int(b.work.Size/8), 2*span, 2*plan.tiles.tileRows*plan.tiles.tileCols, windows*plan.scheme.length),
			math.MaxInt32)
		last := plan.tiles.at(plan.tiles.count() - 1)
		require.Equal(t, [2]int{s.rows, s.outputs}, [2]int{last.top + last.rows, last.left + last.cols})
		require.Zero(t, last.left%plan.scheme.hop)

		limits.Lanes, limits.GPUs = 1, 1
		require.Equal(t, plan.scheme, planGPU(s, limits).scheme)
	})
}

func TestLongJobsTakeLittleGPUMemory(t *testing.T) {
	limits := pipeline.Limits{Memory: 64 * array.GiB, Lanes: 16, GPUs: 1}
	for _, taps := range []int{31, 4097} {
		plan := planGPU(fullShape(1<<33, taps), limits)
		require.Equal(t, [2]any{16, false}, [2]any{plan.lanes, plan.together})
		require.Less(t, plan.bytes(plan.lanes), 512*array.MiB)
	}
	plan := planGPU(fullShape(1<<24, 1<<24), limits)
	require.Equal(t, [2]any{"fft of 33554432", true}, [2]any{plan.scheme.name(plan.shape), plan.together})
	require.Less(t, plan.bytes(plan.lanes), array.GiB)
}

func TestResidentJobsTakeAFewLargeChunksOnOneLane(t *testing.T) {
	limits := pipeline.Limits{Memory: 64 * array.GiB, Lanes: 4, GPUs: 1, Resident: true}
	for _, s := range []shape{fullShape(1<<26, 31), fullShape(1<<26, 4097), fullShape(1<<24, 1<<24)} {
		s.place = place{true, true, true, true}
		plan := planGPU(s, limits)
		require.Equal(t, 1, plan.lanes)
		require.LessOrEqual(t, plan.tiles.count(), 3)
	}
}

func TestLimbsCoverBothIntegersWithinTheirBits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Uint64().Draw(t, "a"), rapid.Uint64().Draw(t, "b")
		together, product := rapid.IntRange(2, 52).Draw(t, "together"), uint64(0)
		for _, pair := range limbPairs(64, 64, together) {
			x, y := pair[0], pair[1]
			require.Equal(t, together, 128-x.dropped-y.dropped)
			left, right := a>>x.lowest<<x.dropped>>x.dropped, b>>y.lowest<<y.dropped>>y.dropped
			product += left * right << (x.lowest + y.lowest)
		}
		require.Equal(t, a*b, product)
	})
	require.Len(t, limbPairs(16, 16, 32), 1)
	require.Len(t, limbPairs(16, 16, 31), 2)
}
