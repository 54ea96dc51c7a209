package metric

import "cuferry/core/array"

// Tile is a rectangle of pairs, or of a set's values.
type Tile struct{ Top, Left, Rows, Cols int }

// Image returns the tile that faces it across the diagonal.
func (t Tile) Image() Tile { return Tile{t.Left, t.Top, t.Cols, t.Rows} }

// Tiling cuts the pairs into tiles. Consecutive ones lie in different rows, since threads that touch the same
// fresh page at once each pay for clearing it.
type Tiling struct {
	Rows, Cols         int
	TileRows, TileCols int
	// Mirrored keeps only one of each two tiles that face each other across the diagonal. Tiles are then square.
	Mirrored bool
	// Upper makes that the one above the diagonal.
	Upper bool
	// Band, unless it is 0, is how many rows of tiles are finished before the next ones are begun. Mirrored tiles have none.
	Band int
}

// Down returns the rows of tiles.
func (t Tiling) Down() int { return array.CeilDiv(t.Rows, t.TileRows) }

// Across returns the columns of tiles.
func (t Tiling) Across() int { return array.CeilDiv(t.Cols, t.TileCols) }

// Count returns the number of tiles.
func (t Tiling) Count() int {
	if t.Mirrored {
		return t.Down() * (t.Down() + 1) / 2
	}
	return t.Down() * t.Across()
}

// At returns a tile. Mirrored, they go along the diagonal, then the next one, and so on, wrapping around.
func (t Tiling) At(index int) Tile {
	i, j := index%t.Down(), index/t.Down()
	if t.Mirrored {
		j = (i + j) % t.Down()
	} else if t.Band > 0 {
		first := index / (t.Band * t.Across()) * t.Band
		within, down := index-first*t.Across(), min(t.Band, t.Down()-first)
		i, j = first+within%down, within/down
	}
	if t.Upper && j < i {
		i, j = j, i
	}
	top, left := i*t.TileRows, j*t.TileCols
	return Tile{top, left, min(t.TileRows, t.Rows-top), min(t.TileCols, t.Cols-left)}
}

// NeedsImage reports whether the result needs a tile's image across the diagonal, which no other tile computes.
func (t Tiling) NeedsImage(part Tile) bool { return t.Mirrored && !t.Upper && part.Top != part.Left }

// Terms returns the work of all the tiles.
func (t Tiling) Terms(dims int) float64 {
	all := Terms(t.Rows, t.Cols, dims, true)
	if !t.Mirrored {
		return all
	}
	whole, rest := t.Rows/t.TileRows, t.Rows%t.TileRows
	return (all + Terms(whole*t.TileRows, t.TileRows, dims, true) + Terms(rest, rest, dims, true)) / 2
}

// Terms is the measure of work and progress for that many pairs and dimensions. A square root and a store, which close
// a sum, cost about as much as 16 dimensions.
func Terms(rows, cols, dims int, closes bool) float64 {
	if closes {
		dims += 16
	}
	return float64(rows) * float64(cols) * float64(dims)
}

// WholeBlocks rounds a length down to whole blocks, if it holds any.
func WholeBlocks(length, block int) int {
	if length < block {
		return max(length, 1)
	}
	return length / block * block
}
