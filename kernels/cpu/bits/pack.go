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
	case from.Size == 1 && from.RowStride == 1 && from.Rows >= 8:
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

// band is the rows that are packed together, so that the cache lines of a column-major source last from row to row.
const band = 512

func packAs[T uint8 | uint16 | uint32 | uint64](to []uint32, pitch int, from Rows) {
	rows, mask := 1, T(from.Mask)
	if max(from.RowStride, -from.RowStride) < max(from.ColStride, -from.ColStride) {
		rows = band
	}
	for top := 0; top < from.Rows; top += rows {
		for left := 0; left < from.Cols; left += 32 {
			for i := top; i < min(top+rows, from.Rows); i++ {
				to[i*pitch+left/32] = packWord(unsafe.Add(from.Base, i*from.RowStride+left*from.ColStride),
					from.ColStride, min(32, from.Cols-left), mask)
			}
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

// packColumns is for column-major bytes. It takes a column of 8 rows at once, as the bytes of a little-endian word.
func packColumns(to []uint32, pitch int, from Rows) {
	const ones, lowBits = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	rows, masks := from.Rows&^7, uint64(uint8(from.Mask))*ones
	for top := 0; top < rows; top += band {
		groups := min(band, rows-top) / 8
		for left := 0; left < from.Cols; left += 32 {
			var bytes [4][band / 8]uint64 // each of the four of a row's word
			for j := range min(32, from.Cols-left) {
				sums, shift := bytes[j/8][:groups], uint(7-j%8)&7
				for g, v := range unsafe.Slice((*uint64)(from.from(top, left+j).Base), groups) {
					v &= masks
					sums[g] |= ((v&lowBits + lowBits) | v) &^ lowBits >> shift
				}
			}
			for g := range groups {
				a, b, c, d := bytes[0][g], bytes[1][g], bytes[2][g], bytes[3][g]
				for i := top + 8*g; i < top+8*g+8; i, a, b, c, d = i+1, a>>8, b>>8, c>>8, d>>8 {
					to[i*pitch+left/32] = uint32(a&0xff | b&0xff<<8 | c&0xff<<16 | d<<24)
				}
			}
		}
	}
	if rows < from.Rows {
		pack(to[rows*pitch:], pitch, from.from(rows, 0))
	}
}
