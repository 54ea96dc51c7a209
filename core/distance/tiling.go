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
	// step, unless 0, is another way to use a square's symmetry, which keeps rows long: each band of that many rows
	// starts at its own diagonal, like a stair. It is a multiple of tileRows, and leaves some tiles with no columns.
	step int
}

func (t tiling) down() int { return array.CeilDiv(t.rows, t.tileRows) }

func (t tiling) across() int { return array.CeilDiv(t.cols, t.tileCols) }

func (t tiling) count() int {
	if t.mirrored {
		return t.down() * (t.down() + 1) / 2
	}
	return t.down() * t.across()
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
	whole := tile{top, left, min(t.tileRows, t.rows-top), min(t.tileCols, t.cols-left)}
	if t.step > 0 {
		return whole.from(top / t.step * t.step)
	}
	return whole
}

// from returns the part of a tile from a column of the result on.
func (t tile) from(column int) tile {
	skipped := min(max(column-t.left, 0), t.cols)
	return tile{t.top, t.left + skipped, t.rows, t.cols - skipped}
}

// toMirror returns the part of a tile whose image across the diagonal no other tile computes.
func (t tiling) toMirror(part tile) tile {
	switch {
	case t.step > 0:
		return part.from((part.top/t.step + 1) * t.step)
	case t.mirrored && !t.upper && part.top != part.left:
		return part
	default:
		return tile{}
	}
}

// terms returns the work of all the tiles.
func (t tiling) terms(columns int) float64 {
	all := terms(t.rows, t.cols, columns, true)
	for top := t.step; t.step > 0 && top < t.rows; top += t.step {
		all -= terms(min(t.step, t.rows-top), top, columns, true)
	}
	if !t.mirrored {
		return all
	}
	whole, rest := t.rows/t.tileRows, t.rows%t.tileRows
	return (all + terms(whole*t.tileRows, t.tileRows, columns, true) + terms(rest, rest, columns, true)) / 2
}
