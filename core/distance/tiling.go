package distance

import "cuferry/core/array"

// shape is all that a plan depends on.
type shape struct {
	rows, cols int // of the result
	columns    int // of the inputs
	dtype      array.DType
	square     bool
	condensed  bool
	morePasses int // after the first
	weighted   bool
	// folded says that the tiled kernel can neither carry sums nor take roots, and that the metric needs one of those.
	folded bool
}

// tile is a rectangle of the result.
type tile struct{ top, left, rows, cols int }

// tiling cuts a result into tiles. Consecutive ones lie in different rows, since threads that touch the same
// fresh page at once each pay for clearing it.
type tiling struct {
	rows, cols         int
	tileRows, tileCols int
	// mirrored keeps only one of each two tiles that face each other across the diagonal. Tiles are then square.
	mirrored bool
	// upper makes that the one above the diagonal.
	upper bool
}

func (t tiling) down() int { return array.CeilDiv(t.rows, t.tileRows) }

func (t tiling) count() int {
	if t.mirrored {
		return t.down() * (t.down() + 1) / 2
	}
	return t.down() * array.CeilDiv(t.cols, t.tileCols)
}

// at returns a tile. Mirrored, they go along the diagonal, then the next one, and so on, wrapping around.
func (t tiling) at(index int) tile {
	i, j := index%t.down(), index/t.down()
	if t.mirrored {
		j = (i + j) % t.down()
	}
	if t.upper && j < i {
		i, j = j, i
	}
	top, left := i*t.tileRows, j*t.tileCols
	return tile{top, left, min(t.tileRows, t.rows-top), min(t.tileCols, t.cols-left)}
}

// terms returns the work of all the tiles.
func (t tiling) terms(columns int) float64 {
	all := terms(t.rows, t.cols, columns, true)
	if !t.mirrored {
		return all
	}
	whole, rest := t.rows/t.tileRows, t.rows%t.tileRows
	return (all + terms(whole*t.tileRows, t.tileRows, columns, true) + terms(rest, rest, columns, true)) / 2
}
