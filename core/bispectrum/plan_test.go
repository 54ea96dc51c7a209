package bispectrum

import (
	"slices"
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

// problemOf has arrays without memory, all in one space.
func problemOf(o Options, windows int, dtype array.DType, auto bool, space array.Space) *problem {
	o.Hop = 1
	signal := array.Matrix{DType: array.Float64, Space: space, Rows: 1, Cols: o.NFFT + windows}
	out := array.Matrix{DType: dtype, Space: space, Rows: o.Bins, Cols: o.Bins}
	return &problem{shape: newShape(o, windows, dtype, auto), signals: [3]array.Matrix{signal, signal, signal}, out: out.Batch()}
}

// drawPlan checks what holds for every plan.
func drawPlan(t *rapid.T, options Options, windows int, dtype array.DType) (*problem, gpuPlan) {
	limits, space := drawLimits(t), array.Host
	if limits.Resident = rapid.Bool().Draw(t, "resident"); limits.Resident {
		limits.GPUs, space = 1, array.OnGPU(0)
	}
	options.RemoveMean, options.Taper = rapid.Bool().Draw(t, "centred"), rapid.SampledFrom([]string{"", "hann"}).Draw(t, "taper")
	p := problemOf(options, windows, dtype, rapid.Bool().Draw(t, "auto"), space)
	plan := p.planGPU(limits)
	require.True(t, 1 <= plan.Lanes && plan.Lanes <= limits.Lanes)
	if plan.Bytes() > limits.Memory {
		require.Greater(t, 100*p.record.bytes()+64*array.KiB, limits.Memory, "the least memory goes with the bins, not nfft")
	}
	if limits.Memory >= 1024*array.Bytes(p.NFFT)+128*array.KiB {
		require.Equal(t, p.channels, plan.channels, "the bits would not be the CPU's")
	}
	return p, plan
}

func TestAStackPlanFitsAndItsBuffersHoldAnyChunk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]array.DType{array.Float32, array.Complex128}).Draw(t, "type")
		p, plan := drawPlan(t, drawOptions(t, 1<<22, Stack, Magnitude), upTo(t, 1<<18, "windows"), dtype)
		require.Less(t, plan.pieceRows*p.Bins, 1<<30, "the kernel counts values in 32 bits")
		require.True(t, pipeline.InPlace(p.out) || dtype.Bytes(plan.pieceRows*p.Bins) <= plan.out.Size)

		rows := plan.chunks.all.piece(rapid.IntRange(0, plan.chunks.count()-1).Draw(t, "chunk"), plan.chunks.rows)
		reached := p.windowsOf(rows)
		require.True(t, rows.count > 0 && reached.end() <= p.windows)
		require.LessOrEqual(t, p.record.bytes()*array.Bytes(reached.count), plan.records.Size)
	})
}

func TestASumPlanFitsAndNoBatchStraddlesRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, plan := drawPlan(t, drawOptions(t, 1<<16, Mean, Bicoherence), upTo(t, 1<<24, "windows"), array.Float64)
		require.True(t, plan.batch == p.windows || plan.batch%run == 0 || run%plan.batch == 0)
		require.True(t, plan.Lanes == 1 || plan.gpus == 1, "lanes that share the totals must be of one GPU")
	})
}

func TestSumsTakeNoMoreMemoryForMoreWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options, auto, limits := drawOptions(t, 1<<16, Mean, Bicoherence), rapid.Bool().Draw(t, "auto"), drawLimits(t)
		many, more := problemOf(options, 1<<20, array.Float64, auto, array.Host), problemOf(options, 1<<50, array.Float64, auto, array.Host)
		require.Equal(t, many.batch(), more.batch())
		require.Equal(t, many.planGPU(limits).Bytes(), more.planGPU(limits).Bytes())
	})
}

func TestATerabyteStackKeepsAllLanesWithin512MiB(t *testing.T) {
	for nfft, windows := range map[int]int{256: 1 << 21, 1 << 16: 32} {
		p := problemOf(Options{NFFT: nfft, Bins: nfft}, windows, array.Complex64, true, array.Host)
		plan := p.planGPU(pipeline.Limits{Memory: 100 * array.GiB, Lanes: 16, GPUs: 1})
		assert.Equal(t, 16, plan.Lanes)
		assert.LessOrEqual(t, plan.Bytes(), 512*array.MiB)
	}
}

func TestChannelsHaveJustTheBinsOfTheirBands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newShape(drawOptions(t, 300, Stack, Mean), 1, array.Float64, rapid.Bool().Draw(t, "auto"))
		for _, c := range s.record.channels(s.NFFT, 1<<rapid.IntRange(4, 10).Draw(t, "longest")) {
			var bins []int
			for _, b := range c.bands {
				require.Equal(t, c.signal, b.signal)
				for i := range b.count {
					bins = append(bins, folded(wrapped(b.first+i, s.NFFT), s.NFFT))
				}
			}
			require.Equal(t, []int{slices.Min(bins), slices.Max(bins)}, []int{c.First, c.First + c.Bins - 1})
		}
	})
}
