package wavelet

import "cuferry/kernels/cuda"

const (
	tileCells, tileRows = cuda.WaveletSumsTileCells, cuda.WaveletSumsTileRows
	// Pairs go into tiles square by square, since a square has the fewest rows for its cells.
	squareSide = 16
)

// bySquares gives the order of the pairs by their squares, from a counting sort.
func bySquares(order []int32, pairs []pair) {
	const across = longestSide / squareSide
	square := func(p *pair) uint { return uint(p.a)/squareSide*across + uint(p.b)/squareSide }
	var starts [across*across + 1]int32
	for i := range pairs {
		starts[square(&pairs[i])+1]++
	}
	for i := range across * across {
		starts[i+1] += starts[i]
	}
	for i := range pairs {
		start := &starts[square(&pairs[i])]
		order[*start] = int32(i)
		*start++
	}
}

// addTiles makes cells of some pairs. If they are interpolated, they all have the same points about a centre, which are the
// first rows of each tile.
func (b *partBuilder) addTiles(pairs []pair, points int, centre float64) {
	order := b.order[:len(pairs)]
	for bySquares(order, pairs); len(order) > 0; {
		order = order[b.addTile(pairs, order, points, centre):]
	}
}

// addTile returns how many pairs it has taken.
func (b *partBuilder) addTile(pairs []pair, order []int32, points int, centre float64) int {
	var rows [2*longestSide + mostThirds]uint8 // for each slot, one more than its row in the tile
	var slots [tileRows]int32
	var count uint8
	rowOf := func(slot int) int32 {
		if rows[slot] == 0 {
			slots[count], rows[slot] = int32(slot), count+1
			count++
		}
		return int32(rows[slot]) - 1
	}
	for point := range points {
		rowOf(int(pairs[0].z) + point)
	}
	first, cells := len(b.cells), b.cells
	for _, i := range order[:min(len(order), tileCells)] {
		if count+3 > tileRows {
			break
		}
		pair, position := &pairs[i], 0.0
		if points > 0 {
			position = (pair.sum - centre) / centre / b.mother.radius
		}
		j, k := b.first.places[pair.a], b.second.places[pair.b]
		if b.index[j*b.k.Count+k] = int32(len(cells)); b.diagonal {
			b.index[k*b.k.Count+j] = int32(len(cells))
		}
		cells = append(cells, cuda.WaveletCell{
			Position: position, X: rowOf(int(pair.a)), Y: rowOf(b.second.firstSlot + int(pair.b)), Z: rowOf(int(pair.z)),
			Margin: max(b.first.margins[pair.a], b.second.margins[pair.b]),
		})
	}
	b.tiles = append(b.tiles, cuda.WaveletTile{
		FirstCell: int32(first), Cells: int32(len(cells) - first), FirstSlot: int32(len(b.tileSlots)), Slots: int32(count),
	})
	b.cells, b.tileSlots = cells, append(b.tileSlots, slots[:count]...)
	return len(cells) - first
}
