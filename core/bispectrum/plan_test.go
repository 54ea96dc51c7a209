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
	drawRange := func() (first, count int) {
		first = rapid.IntRange(1-o.NFFT, o.NFFT-1).Draw(t, "first bin")
		return first, upTo(t, min(o.NFFT-max(first, 0), mostBins), "bins")
	}
	if o.FirstBin, o.Bins = drawRange(); rapid.Bool().Draw(t, "second range") {
		o.FirstBin2, o.Bins2 = drawRange()
	}
	return o
}

// drawSignals says which signals there are.
func drawSignals(t *rapid.T) form {
	f := form{results: 1, windows: 1, auto: rapid.Bool().Draw(t, "auto")}
	if rapid.Bool().Draw(t, "complex") {
		f.isComplex = [3]bool{true, f.auto || rapid.Bool().Draw(t, "complex y"), f.auto || rapid.Bool().Draw(t, "complex z")}
	}
	return f
}

// shapeOf fills in the defaults of options that are right.
func shapeOf(o Options, f form) shape {
	o, err := o.settled()
	if err != nil {
		panic(err)
	}
	return newShape(o, f)
}

func drawLimits(t *rapid.T) pipeline.Limits {
	return pipeline.Limits{
		Memory: 1000 << rapid.IntRange(0, 27).Draw(t, "memory"),
		Lanes:  rapid.IntRange(1, 64).Draw(t, "lanes"), GPUs: rapid.IntRange(1, 4).Draw(t, "GPUs"),
	}
}

// problemOf has arrays without memory, all in one space.
func problemOf(o Options, f form, space array.Space) *problem {
	o.Hop = 1
	p := &problem{shape: shapeOf(o, f), trialWindows: f.windows}
	for i := range p.signals {
		trials := array.Matrix{DType: array.Float64, Space: space, Rows: f.results, Cols: p.covered(f.windows, p.Window), RowStride: 16}
		if f.isComplex[i] {
			trials.DType = array.Complex128
		}
		p.signals[i] = p.newSignal(trials.View("x"))
	}
	p.out = array.Matrix{DType: f.dtype, Space: space, Rows: f.results * p.Bins, Cols: p.Bins2}.Batch()
	return p
}

// drawPlan checks what holds for every plan.
func drawPlan(t *rapid.T, options Options, results, windows int, dtype array.DType) (*problem, gpuPlan) {
	limits, space := drawLimits(t), array.Host
	if limits.Resident = rapid.Bool().Draw(t, "resident"); limits.Resident {
		limits.GPUs, space = 1, array.OnGPU(0)
	}
	options.RemoveMean, options.Taper = rapid.Bool().Draw(t, "centred"), rapid.SampledFrom([]string{"", "hann"}).Draw(t, "taper")
	f := drawSignals(t)
	f.results, f.windows, f.dtype = results, windows, dtype
	p := problemOf(options, f, space)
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
		p, plan := drawPlan(t, drawOptions(t, 1<<22, Stack, Magnitude), 1, upTo(t, 1<<18, "windows"), dtype)
		require.Less(t, plan.pieceRows*p.Bins2, 1<<30, "the kernel counts values in 32 bits")
		require.True(t, pipeline.InPlace(p.out) || dtype.Bytes(plan.pieceRows*p.Bins2) <= plan.out.Size)

		rows := plan.chunks.all.Piece(rapid.IntRange(0, plan.chunks.count()-1).Draw(t, "chunk"), plan.chunks.rows)
		reached := p.windowsOf(rows)
		require.True(t, rows.Count > 0 && reached.End() <= p.windows)
		require.LessOrEqual(t, p.record.bytes()*array.Bytes(reached.Count), plan.records.Size)
	})
}

func TestASumPlanFitsAndNoBatchStraddlesRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, plan := drawPlan(t, drawOptions(t, 1<<16, Mean, Bicoherence), 1, upTo(t, 1<<24, "windows"), array.Float64)
		require.True(t, plan.batch == p.windows || plan.batch%run == 0 || run%plan.batch == 0)
		require.True(t, plan.Lanes == 1 || plan.gpus == 1, "lanes that share the totals must be of one GPU")
	})
}

func TestAChunkOfSeveralResultsHasAllTheirWindowsAndTiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, plan := drawPlan(t, drawOptions(t, 1<<12, Mean, Bicoherence), upTo(t, 1<<20, "results"), upTo(t, 1<<16, "windows"), array.Float64)
		require.True(t, plan.batch == p.windows || plan.batch%run == 0 || run%plan.batch == 0)
		require.True(t, plan.apart || plan.Lanes == 1 || plan.gpus == 1, "lanes that share the totals must be of one GPU")
		require.True(t, plan.together == 1 || (plan.apart && plan.batch == p.windows && plan.groups() == 1))
		require.True(t, plan.together == 1 || plan.pieceRows == plan.together*p.Bins, "a piece has whole results, or a part of one")
		require.LessOrEqual(t, p.record.bytes()*array.Bytes(plan.together*plan.batch), plan.records.Size)
	})
}

func TestManyShortTrialsMakeFewChunks(t *testing.T) {
	p := problemOf(Options{NFFT: 64, Output: Bicoherence}, form{results: 10_000, windows: 4, dtype: array.Float32, auto: true}, array.Host)
	assert.Less(t, p.planGPU(pipeline.Limits{Memory: 4 * array.GiB, Lanes: 16, GPUs: 1}).chunksOf(p.results), p.results/50)
}

func TestSumsTakeNoMoreMemoryForMoreWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options, f, limits := drawOptions(t, 1<<16, Mean, Bicoherence), drawSignals(t), drawLimits(t)
		f.windows = 1 << 20
		many := problemOf(options, f, array.Host)
		f.windows = 1 << 50
		more := problemOf(options, f, array.Host)
		require.Equal(t, many.batch(), more.batch())
		require.Equal(t, many.planGPU(limits).Bytes(), more.planGPU(limits).Bytes())
	})
}

func TestATerabyteStackKeepsAllLanesWithin512MiB(t *testing.T) {
	for nfft, windows := range map[int]int{256: 1 << 21, 1 << 16: 32} {
		p := problemOf(Options{NFFT: nfft, Bins: nfft}, form{results: 1, windows: windows, dtype: array.Complex64, auto: true}, array.Host)
		plan := p.planGPU(pipeline.Limits{Memory: 100 * array.GiB, Lanes: 16, GPUs: 1})
		assert.Equal(t, 16, plan.Lanes)
		assert.LessOrEqual(t, plan.Bytes(), 512*array.MiB)
	}
}

func TestChannelsHaveJustTheBinsOfTheirBands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := shapeOf(drawOptions(t, 300, Stack, Mean), drawSignals(t))
		for _, c := range s.record.channels(s.NFFT, 1<<rapid.IntRange(4, 10).Draw(t, "longest")) {
			var bins []int
			for _, b := range c.bands {
				require.Equal(t, c.signal, b.signal)
				for i := range b.Count {
					from, _ := c.source(wrapped(b.First+i, s.NFFT))
					bins = append(bins, from)
				}
			}
			if c.isComplex() && c.Bins == s.NFFT { // the whole spectrum
				require.Zero(t, c.First)
				continue
			}
			require.Equal(t, []int{slices.Min(bins), slices.Max(bins)}, []int{c.First, c.First + c.Bins - 1})
		}
	})
}
