package distance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestTilesCoverEveryPairOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := func(name string, most int) int { return rapid.IntRange(1, most).Draw(t, name) }
		tiles := tiling{length("rows", 40), length("cols", 40), length("tile rows", 12), length("tile cols", 12), false}
		if tiles.mirrored = rapid.Bool().Draw(t, "mirrored"); tiles.mirrored {
			tiles.cols, tiles.tileCols = tiles.rows, tiles.tileRows
		}
		seen, work := map[[2]int]int{}, 0.0
		for index := range tiles.count() {
			at := tiles.at(index)
			work += terms(at.rows, at.cols, 5, true)
			for i := range at.rows * at.cols {
				row, col := at.top+i/at.cols, at.left+i%at.cols
				require.True(t, row < tiles.rows && col < tiles.cols)
				seen[[2]int{row, col}]++
				if tiles.mirrored && at.top != at.left {
					seen[[2]int{col, row}]++
				}
			}
		}
		require.Len(t, seen, tiles.rows*tiles.cols)
		for _, count := range seen {
			require.Equal(t, 1, count)
		}
		require.InDelta(t, work, tiles.terms(5), 0)
	})
}

func TestEveryShapeHasAPlanWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := func(name string, bits int) int {
			return rapid.IntRange(1, 1<<rapid.IntRange(0, bits).Draw(t, name+" bits")).Draw(t, name)
		}
		s := shape{
			rows: length("rows", 24), cols: length("cols", 24), columns: length("columns", 28) - 1,
			dtype:  rapid.SampledFrom([]array.DType{array.Float32, array.Float64}).Draw(t, "dtype"),
			square: rapid.Bool().Draw(t, "square"),
		}
		if s.square {
			s.cols = s.rows
		}
		limits := pipeline.Limits{
			Memory: 40*array.KiB + array.Bytes(length("memory", 37)), Lanes: length("lanes", 6), GPUs: length("GPUs", 2),
			ComputeBound: rapid.Bool().Draw(t, "compute-bound"),
		}
		p := planGPU(s, limits)
		require.LessOrEqual(t, p.buffers().Bytes(), limits.Memory)
		require.True(t, p.lanes >= 1 && p.lanes <= limits.Lanes)
		require.Less(t, p.tiling.tileRows*p.tiling.tileCols*p.runs, 1<<30, "the kernels count pairs in 32 bits")
		require.True(t, p.slab%pairs.Run == 0 || p.slab >= s.columns, "a slab must not split a run")
		require.True(t, !p.tiling.mirrored || p.tiling.tileRows == p.tiling.tileCols)
	})
}

func TestPlansBeyond32Bits(t *testing.T) {
	for _, n := range []int{46341, 46342, 65537, 3_000_000} {
		s := shape{rows: n, cols: n, columns: 1, dtype: array.Float32, square: true}
		gpu := planGPU(s, pipeline.Limits{Memory: array.GiB, Lanes: 16, GPUs: 1}).tiling
		last := gpu.at(gpu.count() - 1)
		assert.Equal(t, [2]int{n, n}, [2]int{last.top + last.rows, last.left + last.cols})
		cpu := planCPU(s, 16)
		assert.GreaterOrEqual(t, 2*cpu.count()*cpu.tileRows*cpu.tileCols, n*n)
	}
}

func TestLargeJobsNeedLittleGPUMemory(t *testing.T) {
	for _, s := range []shape{{16384, 16384, 128, array.Float64, true}, {8192, 8192, 1024, array.Float64, true}} {
		p := planGPU(s, pipeline.Limits{Memory: 80 * array.GiB, Lanes: 16, GPUs: 1})
		assert.LessOrEqual(t, p.buffers().Bytes(), 512*array.MiB)
		assert.Equal(t, 16, p.lanes)
	}
}
