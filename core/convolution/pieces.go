package convolution

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

// pieceLength is the most values that the passes around the engines take at a time.
const pieceLength = 512

// pieceRoom is a worker's scratch for those passes.
type pieceRoom struct{ total, term [2 * pieceLength]float64 }

const pieceRoomBytes = array.Bytes(unsafe.Sizeof(pieceRoom{}))

// add returns the sum of the same piece of several matrices, as that many planes in total.
func (r *pieceRoom) add(terms []operand, row, first, length, count int) planes {
	clear(r.total[:count*length])
	for _, term := range terms {
		term.convert(planesIn(r.term[:], length, count), row, first)
		for i, v := range r.term[:count*length] {
			r.total[i] += v
		}
	}
	return planesIn(r.total[:], length, count)
}

// eachPiece visits every row of a matrix in pieces, on all threads, at about that many nanoseconds a value.
func eachPiece(call *pipeline.Call, m array.Batch, nanoseconds int,
	visit func(room *pieceRoom, row, first, length int),
) error {
	const chunkValues = 1 << 16
	cols := min(m.Cols, chunkValues)
	tiles := tiling{sections: 1, rows: m.Rows, cols: m.Cols, tileRows: chunkValues / cols, tileCols: cols}
	seconds := 1e-9 * float64(nanoseconds) * float64(m.Rows*m.Cols)
	work := pipeline.Work{Chunks: tiles.count(), Seconds: seconds, Scratch: pieceRoomBytes}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		t := tiles.at(chunk)
		for row := t.top; row < t.top+t.rows; row++ {
			for done := 0; done < t.cols; done += pieceLength {
				visit((*pieceRoom)(w.Scratch), row, t.left+done, min(pieceLength, t.cols-done))
			}
		}
		return nil
	})
}
