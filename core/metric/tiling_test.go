package metric

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/kernels/cpu/pairs"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestTilesCoverEveryPairOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := func(name string, most int) int { return rapid.IntRange(1, most).Draw(t, name) }
		tiles := Tiling{
			Rows: length("rows", 40), Cols: length("cols", 40), TileRows: length("tile rows", 12), TileCols: length("tile cols", 12),
			Band: length("band", 6) - 1,
		}
		if tiles.Mirrored = rapid.Bool().Draw(t, "mirrored"); tiles.Mirrored {
			tiles.Cols, tiles.TileCols = tiles.Rows, tiles.TileRows
			tiles.Upper = rapid.Bool().Draw(t, "upper")
		}
		seen, work := map[[2]int]int{}, 0.0
		for index := range tiles.Count() {
			at := tiles.At(index)
			require.True(t, !tiles.Upper || at.Top <= at.Left)
			work += Terms(at.Rows, at.Cols, 5, true)
			for i := range at.Rows * at.Cols {
				row, col := at.Top+i/at.Cols, at.Left+i%at.Cols
				require.True(t, row < tiles.Rows && col < tiles.Cols)
				seen[[2]int{row, col}]++
				if tiles.NeedsImage(at) || (tiles.Upper && at.Top != at.Left) {
					seen[[2]int{col, row}]++
				}
			}
		}
		require.Len(t, seen, tiles.Rows*tiles.Cols)
		for _, count := range seen {
			require.Equal(t, 1, count)
		}
		require.InDelta(t, work, tiles.Terms(5), 0)
	})
}

func TestTheRunsOfAGridAreEquallyLong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		left := rapid.IntRange(1, 1<<20).Draw(t, "dimensions left")
		launched := (&TilePlan{Runs: rapid.IntRange(1, mostRuns).Draw(t, "runs")}).launchDims(left)
		require.True(t, launched > 0 && launched <= left && (launched < pairs.Run || launched%pairs.Run == 0))
	})
}
