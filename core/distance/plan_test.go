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
		tiles := tiling{
			rows: length("rows", 40), cols: length("cols", 40), tileRows: length("tile rows", 12), tileCols: length("tile cols", 12),
		}
		if tiles.mirrored = rapid.Bool().Draw(t, "mirrored"); tiles.mirrored {
			tiles.cols, tiles.tileCols = tiles.rows, tiles.tileRows
			tiles.upper = rapid.Bool().Draw(t, "upper")
		} else if tiles.step = (length("step", 4) - 1) * tiles.tileRows; tiles.step > 0 {
			tiles.cols = tiles.rows
		}
		seen, work := map[[2]int]int{}, 0.0
		for index := range tiles.count() {
			at := tiles.at(index)
			require.True(t, !tiles.upper || at.top <= at.left)
			work += terms(at.rows, at.cols, 5, true)
			for i := range at.rows * at.cols {
				row, col := at.top+i/at.cols, at.left+i%at.cols
				require.True(t, row < tiles.rows && col < tiles.cols)
				seen[[2]int{row, col}]++
				if m := tiles.toMirror(at); (m.cols > 0 && col >= m.left) || (tiles.upper && at.top != at.left) {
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

func drawLength(t *rapid.T, name string, bits int) int {
	return rapid.IntRange(1, 1<<rapid.IntRange(0, bits).Draw(t, name+" bits")).Draw(t, name)
}

func drawJob(t *rapid.T) (shape, pipeline.Limits) {
	s := shape{
		rows: drawLength(t, "rows", 24), cols: drawLength(t, "cols", 24), columns: drawLength(t, "columns", 28) - 1,
		dtype:      rapid.SampledFrom([]array.DType{array.Float32, array.Float64}).Draw(t, "dtype"),
		morePasses: rapid.IntRange(0, 3).Draw(t, "more passes"), weighted: rapid.Bool().Draw(t, "weighted"),
		folded: rapid.Bool().Draw(t, "folded"),
	}
	return s, pipeline.Limits{
		Memory: 40*array.KiB + array.Bytes(drawLength(t, "memory", 37)),
		Lanes:  drawLength(t, "lanes", 6), GPUs: drawLength(t, "GPUs", 2), ComputeBound: rapid.Bool().Draw(t, "compute-bound"),
		Pinned: rapid.Bool().Draw(t, "pinned"),
	}
}

func TestEveryShapeHasAPlanWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, limits := drawJob(t)
		if s.square = rapid.Bool().Draw(t, "square"); s.square {
			s.cols, s.condensed = s.rows, rapid.Bool().Draw(t, "condensed")
		}
		p := planGPU(s, limits)
		require.LessOrEqual(t, p.buffers().Bytes(), limits.Memory)
		require.True(t, p.lanes >= 1 && p.lanes <= limits.Lanes)
		require.Less(t, p.tiling.tileRows*p.tiling.tileCols*p.runs, 1<<30, "the kernels count pairs in 32 bits")
		require.True(t, p.slab%pairs.Run == 0 || p.slab >= s.columns, "a slab must not split a run")
		require.True(t, !p.tiling.mirrored || p.tiling.tileRows == p.tiling.tileCols)
		require.True(t, p.tiling.mirrored || !s.condensed, "a condensed pair must be computed once")
		launched := p.launchColumns(p.slab)
		require.True(t, launched < pairs.Run || launched%pairs.Run == 0, "the runs of a grid must be equally long")
	})
}

func TestEverySearchHasAPlanWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, limits := drawJob(t)
		s.cols *= drawLength(t, "more points", 10)/max(1, s.columns>>10) + 1
		k := min(drawLength(t, "k", 24), s.cols)
		p := planHuntOnGPU(s, k, s.morePasses == 0 && !s.weighted, limits)
		require.LessOrEqual(t, p.buffers().Bytes(), limits.Memory)
		require.Less(t, p.tiling.tileRows, 1<<queryBits)
		require.LessOrEqual(t, p.tiling.tileRows*k, max(k, mostEntries))
		require.True(t, p.slab%pairs.Run == 0 || p.slab >= s.columns, "a slab must not split a run")
		require.True(t, !p.filtered || p.tiling.tileCols%packSide == 0, "the filter takes whole packs")
	})
}

func TestChunksOfASearchVisitEveryTileOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := shape{rows: drawLength(t, "rows", 9), cols: drawLength(t, "cols", 16)}
		p := planHuntOnCPU(s, 1, drawLength(t, "threads", 5))
		seen := map[[2]int]bool{}
		for chunk := range p.chunks() {
			for top, _, r := p.chunk(chunk); r.left > 0; r = r.after(1) {
				require.True(t, top < s.rows && r.stop() < p.across() && !seen[[2]int{top, r.stop()}])
				seen[[2]int{top, r.stop()}] = true
			}
		}
		require.Len(t, seen, p.count())
	})
}

func TestCondensedPlansBeyond32Bits(t *testing.T) {
	for _, n := range []int{46342, 65537, 92683} {
		s := shape{rows: n, cols: n, columns: 1, dtype: array.Float32, square: true, condensed: true}
		out := result{condensed: true, points: n}
		assert.Equal(t, n*(n-1)/2-1, out.position(n-2, n-1))
		for _, tiles := range []tiling{planGPU(s, pipeline.Limits{Memory: array.GiB, Lanes: 16, GPUs: 1}).tiling, planCPU(s, 16)} {
			var kept int
			for index := range tiles.count() {
				if at := tiles.at(index); at.top < at.left {
					kept += at.rows * at.cols
				} else {
					kept += at.rows * (at.rows - 1) / 2
				}
			}
			assert.Equal(t, n*(n-1)/2, kept)
			assert.Less(t, tiles.terms(1), 0.52*terms(n, n, 1, true))
		}
	}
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
	limits := pipeline.Limits{Memory: 80 * array.GiB, Lanes: 16, GPUs: 1}
	for _, s := range []shape{{rows: 16384, columns: 128}, {rows: 8192, columns: 1024}} {
		s.cols, s.square = s.rows, true
		p := planGPU(s, limits)
		assert.LessOrEqual(t, p.buffers().Bytes(), 512*array.MiB)
		assert.Equal(t, 16, p.lanes)
	}
	search := planHuntOnGPU(shape{rows: 200_000, cols: 200_000, columns: 64, dtype: array.Float32}, 10, true, limits)
	assert.LessOrEqual(t, search.buffers().Bytes(), 512*array.MiB)
	assert.True(t, search.filtered && search.lanes == 16)
}
