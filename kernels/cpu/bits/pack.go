package bits

import "unsafe"

// Rows is a matrix of elements of 1, 2, 4 or 8 bytes, of which those are true that have any bit of the mask set.
type Rows struct {
	Base       unsafe.Pointer
	Rows, Cols int
	// The strides and the size are in bytes.
	RowStride, ColStride, Size int
	Mask                       uint64
}

func (r Rows) from(row, col int) Rows {
	r.Base, r.Rows, r.Cols = unsafe.Add(r.Base, row*r.RowStride+col*r.ColStride), r.Rows-row, r.Cols-col
	return r
}

// Pack sets bit j%32 of to[i*pitch+j/32] to the truth of element (i, j), and clears the rest of each row's last word.
// There must be some elements.
func Pack(to []uint32, pitch int, from Rows) {
	switch whole := from.Cols / 32; {
	case from.ColStride == from.Size && whole > 0 && vectorPack(to, pitch, from, whole):
		if rest := from.Cols % 32; rest > 0 { // they end a word that overlaps the last whole one
			vectorPack(to[whole:], pitch, from.from(0, from.Cols-32), 1)
			for i := range from.Rows {
				to[i*pitch+whole] >>= 32 - rest
			}
		}
	case from.Rows >= 32 && max(from.RowStride, -from.RowStride) < max(from.ColStride, -from.ColStride):
		packColumns(to, pitch, from)
	default:
		pack(to, pitch, from)
	}
}

func pack(to []uint32, pitch int, from Rows) {
	switch from.Size {
	case 1:
		packAs[uint8](to, pitch, from)
	case 2:
		packAs[uint16](to, pitch, from)
	case 4:
		packAs[uint32](to, pitch, from)
	default:
		packAs[uint64](to, pitch, from)
	}
}

func packAs[T uint8 | uint16 | uint32 | uint64](to []uint32, pitch int, from Rows) {
	for i := range from.Rows {
		for left := 0; left < from.Cols; left += 32 {
			first := unsafe.Add(from.Base, i*from.RowStride+left*from.ColStride)
			to[i*pitch+left/32] = packWord(first, from.ColStride, min(32, from.Cols-left), T(from.Mask))
		}
	}
}

func packWord[T uint8 | uint16 | uint32 | uint64](first unsafe.Pointer, stride, count int, mask T) (word uint32) {
	for j := count - 1; j >= 0; j-- {
		var truth uint32
		if *(*T)(unsafe.Add(first, j*stride))&mask != 0 {
			truth = 1
		}
		word = 2*word + truth
	}
	return word
}

// Band is the rows of a column-major matrix that are packed together. Fewer make short, slow reads of each column.
const Band = 1024

// packColumns packs 32 columns as if they were rows, and then transposes their bits.
func packColumns(to []uint32, pitch int, from Rows) {
	var squares [32][Band / 64]uint64
	words := unsafe.Slice((*uint32)(unsafe.Pointer(&squares)), Band)
	for top := 0; top < from.Rows; top += Band {
		rows := min(Band, from.Rows-top)
		for left := 0; left < from.Cols; left += 32 {
			cols := min(32, from.Cols-left)
			clear(squares[cols:])
			Pack(words, Band/32, Rows{from.from(top, left).Base, cols, rows, from.ColStride, from.RowStride, from.Size, from.Mask})
			transpose(&squares, (rows+63)/64)
			for i, at := 0, top*pitch+left/32; i < rows; i, at = i+1, at+pitch {
				to[at] = words[i&31*(Band/32)+i>>5]
			}
		}
	}
}

// transpose turns some pairs of squares of 32 x 32 bits, which lie side by side. It exchanges ever smaller blocks across
// their diagonals.
func transpose(squares *[32][Band / 64]uint64, pairs int) {
	mask := uint64(0x0000ffff0000ffff)
	for side := uint(16); side > 0; side, mask = side/2, mask^mask<<(side/2) {
		for k := uint(0); k < 32; k = (k + side + 1) &^ side {
			upper, lower := squares[k][:pairs], squares[k+side][:pairs]
			for j, a := range upper {
				differ := (a>>(side&31) ^ lower[j]) & mask
				upper[j], lower[j] = a^differ<<(side&31), lower[j]^differ
			}
		}
	}
}
