package array

import (
	"sync"
	"unsafe"

	"cuferry/kernels/cpu/move"
)

// A relay is a buffer in the second-level cache that holds one block of a large transposed copy, so that main memory is both
// read and written along its rows. A row of it is at most relayWidth bytes; the padding keeps rows in different cache sets.
const (
	relayRows, relayWidth, relayPadding = 128, 2 * KiB, 64
	// leastRun is the bytes of a row below which writing past the caches gains nothing.
	leastRun = 256
	// The processor's prefetchers follow a strip of source rows with ease, and up to mostFollowed well enough.
	strip, mostFollowed = 8, 32
)

type relay [relayRows * (relayWidth + relayPadding)]byte

var relays = sync.Pool{New: func() any { return new(relay) }}

// transpose copies contiguous columns to contiguous rows.
func transpose(dst, src Matrix, streams bool) {
	if streams && dst.Rows >= relayRows/2 && (dst.DType.Bytes(dst.Cols) >= leastRun || (dst.Contiguous() && dst.Cols > mostFollowed)) {
		streamTransposed(dst, src)
		return
	}
	size := int(dst.DType.Size())
	high, wide := move.Tile(size)
	if dst.Rows < high || dst.Cols < wide {
		gather(dst, src)
		return
	}
	// Tiles at the ragged edges overlap the others.
	for _, rows := range [...]Span{{Count: dst.Rows & -high}, {First: dst.Rows - high, Count: min(dst.Rows%high, 1) * high}} {
		for _, cols := range [...]Span{{Count: dst.Cols & -wide}, {First: dst.Cols - wide, Count: min(dst.Cols%wide, 1) * wide}} {
			move.Transpose(dst.At(rows.First, cols.First), int(dst.RowStride), src.At(rows.First, cols.First), int(src.ColStride),
				rows.Count, cols.Count, size)
		}
	}
}

// streamTransposed is transpose by way of a relay. Short rows that follow one another are streamed together.
func streamTransposed(dst, src Matrix) {
	memory := relays.Get().(*relay)
	defer relays.Put(memory)
	size := dst.DType.Size()
	width, together := min(dst.Cols, int(relayWidth/size)), max(strip, 16/int(size))
	whole := Dense(unsafe.Pointer(memory), dst.DType, 0, width)
	if whole.RowStride%leastRun == 0 {
		whole.RowStride += relayPadding
	}
	whole.Rows = len(memory) / int(whole.RowStride) / mostFollowed * mostFollowed
	for left := 0; left < dst.Cols; left += width {
		for top := 0; top < dst.Rows; top += whole.Rows {
			rows, cols := min(whole.Rows, dst.Rows-top), min(width, dst.Cols-left)
			for col := 0; col < cols; col += together {
				some := min(together, cols)
				first := min(col, cols-some) // the last strip overlaps the one before
				transpose(whole.Block(0, first, rows, some), src.Block(top, left+first, rows, some), false)
			}
			Stream(dst.Block(top, left, rows, cols), whole.Block(0, 0, rows, cols))
		}
	}
}
