package wavelet

import "cuferry/kernels/cuda"

const (
	tileCells, tileRows = cuda.WaveletSumsTileCells, cuda.WaveletSumsTileRows
	// Pairs go into tiles square by square, since a square has the fewest rows for its cells.
	squareSide = 16
)

// bySquares returns the order of the pairs by their squares, from a counting sort.
func bySquares(pairs []pair) []int32 {
	const across = longestSide / squareSide
	square := func(p *pair) int16 { return p.a/squareSide*across + p.b/squareSide }
	var starts [across*across + 1]int32
	for i := range pairs {
		starts[square(&pairs[i])+1]++
	}
	for i := range across * across {
		starts[i+1] += starts[i]
	}
	order := make([]int32, len(pairs))
	for i := range pairs {
		start := &starts[square(&pairs[i])]
		order[*start] = int32(i)
		*start++
	}
	return order
}

// addTiles makes cells of some pairs. If they are interpolated, they all have the same points, which are the first rows of
// each tile.
func (b *partBuilder) addTiles(pairs []pair, points int) {
	var tile *cuda.WaveletTile
	var rows [2*longestSide + mostThirds]uint8 // for each slot, one more than its row in the tile
	rowOf := func(slot int16) int32 {
		if rows[slot] == 0 {
			b.tileSlots = append(b.tileSlots, int32(slot))
			tile.Slots++
			rows[slot] = uint8(tile.Slots)
		}
		return int32(rows[slot]) - 1
	}
	for _, i := range bySquares(pairs) {
		pair := &pairs[i]
		if tile == nil || tile.Cells == tileCells || tile.Slots+3 > tileRows {
			b.tiles = append(b.tiles, cuda.WaveletTile{
				FirstCell: int32(len(b.cells)), Cells: 0, FirstSlot: int32(len(b.tileSlots)), Slots: 0,
			})
			tile = &b.tiles[len(b.tiles)-1]
			clear(rows[:])
			for point := range points {
				rowOf(pair.z + int16(point))
			}
		}
		j, k, cell := b.fPlaces[pair.a], b.gPlaces[pair.b], int32(len(b.cells))
		if b.index[j*b.k.Count+k] = cell; b.diagonal {
			b.index[k*b.k.Count+j] = cell
		}
		b.cells = append(b.cells, cuda.WaveletCell{
			Position: pair.position, X: rowOf(pair.a), Y: rowOf(int16(b.gSlot) + pair.b), Z: rowOf(pair.z),
			Margin: int32(b.margin(min(b.f[pair.a], b.g[pair.b]))),
		})
		tile.Cells++
	}
}
