package bispectrum

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// upTo draws small and large numbers alike.
func upTo(t *rapid.T, most int, label string) int {
	return rapid.IntRange(1, max(1, most>>rapid.IntRange(0, 20).Draw(t, "scale of "+label))).Draw(t, label)
}

func drawOptions(t *rapid.T, longest int, outputs ...Output) Options {
	o := Options{NFFT: upTo(t, longest, "nfft"), Output: rapid.SampledFrom(outputs).Draw(t, "output")}
	o.FirstBin = rapid.IntRange(1-o.NFFT, o.NFFT-1).Draw(t, "first bin")
	o.Bins = upTo(t, min(o.NFFT-max(o.FirstBin, 0), mostBins), "bins")
	return o
}

func drawLimits(t *rapid.T) pipeline.Limits {
	return pipeline.Limits{
		Memory: 1000 << rapid.IntRange(0, 27).Draw(t, "memory"),
		Lanes:  rapid.IntRange(1, 64).Draw(t, "lanes"), GPUs: rapid.IntRange(1, 4).Draw(t, "GPUs"),
	}
}

func TestAStackPlanFitsAndItsBuffersHoldAnyChunk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]array.DType{array.Float32, array.Complex128}).Draw(t, "type")
		options, windows := drawOptions(t, 1<<22, Stack, Magnitude), upTo(t, 1<<20-1, "windows")
		s, limits := newShape(options, windows/2+1, dtype, rapid.Bool().Draw(t, "auto")), drawLimits(t)
		plan := s.planStack(limits)
		require.True(t, 1 <= plan.Lanes && plan.Lanes <= limits.Lanes)
		if plan.Bytes() > limits.Memory {
			require.Equal(t, s.planStack(pipeline.Limits{Lanes: 1, GPUs: limits.GPUs}).Bytes(), plan.Bytes())
		}
		require.Less(t, plan.pieceRows*s.Bins, 1<<30, "the kernel counts values in 32 bits")
		require.LessOrEqual(t, dtype.Bytes(plan.pieceRows*s.Bins), plan.PerLane[ownOut])

		rows := plan.chunks.all.piece(rapid.IntRange(0, plan.chunks.count()-1).Draw(t, "chunk"), plan.chunks.rows)
		reached := s.windowsOf(rows)
		require.True(t, rows.count > 0 && reached.end() <= s.windows)
		require.LessOrEqual(t, s.record.bytes()*array.Bytes(reached.count), plan.PerLane[ownSpectra])
	})
}

func TestASumPlanFitsAndKeepsRunsWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options, windows := drawOptions(t, 1<<16, Mean, Bicoherence), upTo(t, 1<<24, "windows")
		s, limits := newShape(options, windows, array.Float64, rapid.Bool().Draw(t, "auto")), drawLimits(t)
		plan := s.planSums(limits)
		require.True(t, 1 <= plan.Lanes && plan.Lanes <= limits.Lanes)
		if plan.Bytes() > limits.Memory {
			require.Equal(t, []int{1, 1, 1}, []int{plan.Lanes, plan.tiles, plan.runs})
			require.Greater(t, 2*s.record.bytes()+64*array.KiB, limits.Memory, "more than the least was needed")
		}
		require.True(t, plan.batch == windows || plan.batch%plan.run == 0, "a batch ends within a run")
		if limits.Memory >= 2*run*s.record.bytes() {
			require.Equal(t, min(run, windows), plan.run, "the bits would not be the CPU's")
		}
	})
}

func TestSumsTakeNoMoreMemoryForMoreWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options, auto := drawOptions(t, 1<<16, Mean, Bicoherence), rapid.Bool().Draw(t, "auto")
		many, more := newShape(options, 1<<20, array.Float64, auto), newShape(options, 1<<50, array.Float64, auto)
		limits := drawLimits(t)
		require.Equal(t, many.batch(), more.batch())
		require.Equal(t, many.planSums(limits).Bytes(), more.planSums(limits).Bytes())
	})
}

func TestATerabyteStackKeepsAllLanesWithin512MiB(t *testing.T) {
	for nfft, windows := range map[int]int{256: 1 << 21, 1 << 16: 32} {
		s := newShape(Options{NFFT: nfft, Bins: nfft}, windows, array.Complex64, true)
		plan := s.planStack(pipeline.Limits{Memory: 100 * array.GiB, Lanes: 16, GPUs: 1})
		assert.Equal(t, 16, plan.Lanes)
		assert.LessOrEqual(t, plan.Bytes(), 512*array.MiB)
	}
}
