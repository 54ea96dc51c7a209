// Package move copies and transposes raw memory, with vector instructions where the processor has them.
// Nothing here needs aligned pointers.
package move

import (
	"math"
	"math/bits"
	"unsafe"
)

const (
	// streamBlock is what one turn of the streaming loop moves: two cache lines.
	streamBlock = 128
	// streamLeast is the size below which the ragged ends and the fence cost more than streaming saves.
	streamLeast = 2048
	// transposeBand is how many source rows are swept at once, so that their cache lines are still there
	// for the next destination rows.
	transposeBand = 256
)

// Copy copies bytes from src to dst.
func Copy(dst, src unsafe.Pointer, bytes int) {
	copy(unsafe.Slice((*byte)(dst), bytes), unsafe.Slice((*byte)(src), bytes))
}

// Stream is Copy with stores that pass the caches, which saves reading the destination first.
func Stream(dst, src unsafe.Pointer, bytes int) {
	if !vectorised || bytes < streamLeast {
		Copy(dst, src, bytes)
		return
	}
	head := int(-uintptr(dst) % 64)
	blocks := (bytes - head) / streamBlock
	Copy(dst, src, head)
	streamAVX2(at(dst, head), at(src, head), blocks)
	if done := head + blocks*streamBlock; done < bytes {
		Copy(unsafe.Add(dst, done), unsafe.Add(src, done), bytes-done)
	}
}

// Prefetch asks the caches for some bytes, which need not exist.
func Prefetch(address uintptr, bytes int) {
	if vectorised {
		prefetchLines(address, bytes)
	}
}

// Transpose sets dst[r][c] = src[c][r] for as much of the rows x cols destination as whole vectors cover,
// and returns the shape of that part; the rest is the caller's. Pitches and size are in bytes.
func Transpose(dst unsafe.Pointer, dstPitch int, src unsafe.Pointer, srcPitch, rows, cols, size int) (doneRows, doneCols int) {
	high, wide := Tile(size)
	if rows < high || cols < wide {
		return 0, 0
	}
	rows, cols = rows&-high, cols&-wide
	down := rows >> bits.TrailingZeros(uint(high))
	for first := 0; first < cols; first += transposeBand {
		to, from := at(dst, first*size), at(src, first*srcPitch)
		across := min(transposeBand, cols-first) >> bits.TrailingZeros(uint(wide))
		switch size {
		case 1:
			transpose8AVX2(to, dstPitch, from, srcPitch, down, across)
		case 2:
			transpose16AVX2(to, dstPitch, from, srcPitch, down, across)
		case 4:
			transpose32AVX2(to, dstPitch, from, srcPitch, down, across)
		default:
			transpose64AVX2(to, dstPitch, from, srcPitch, down, across)
		}
	}
	return rows, cols
}

// Tile returns the least shape that Transpose takes, for elements of a size.
func Tile(size int) (rows, cols int) {
	if !vectorised || size > 8 {
		return math.MaxInt, math.MaxInt
	}
	rows = 32 >> bits.TrailingZeros(uint(size))
	if size < 4 {
		return rows, rows / 2
	}
	return rows, rows
}

// vectorBytes is what Pick loads and stores at a time.
const vectorBytes = 16

// Pick copies elements that lie step bytes apart, forwards or backwards, to consecutive places. It does as many of the first
// count as whole vectors cover, and returns that number; the rest is the caller's. It reads the gaps between the elements too.
func Pick(dst, src unsafe.Pointer, step, count, size int) (done int) {
	if !Picks(step, size) {
		return 0
	}
	p := &picks[bits.TrailingZeros(uint(size))][vectorBytes+step]
	each := p.count
	// The last vector must end within both rows.
	vectors := (count - vectorBytes/size + each) / each
	if vectors <= 0 {
		return 0
	}
	if step < 0 {
		src = unsafe.Add(src, size-vectorBytes)
	}
	pickAVX2(at(dst, 0), each*size, at(src, 0), each*step, &p.places, vectors)
	return vectors * each
}

// Picks reports whether Pick takes elements of that step and size: they do not overlap, and a vector holds at least two.
func Picks(step, size int) bool {
	distance := max(step, -step)
	return vectorised && distance >= size && distance+size <= vectorBytes
}

// picking is how many elements a vector holds, and the places of their bytes in it.
type picking struct {
	count  int
	places [vectorBytes]byte
}

// picks is by the logarithm of the size, and by the step from -vectorBytes on.
var picks = func() (all [4][2 * vectorBytes]picking) {
	for logSize := range all {
		for i := range all[logSize] {
			p, size, step, first := &all[logSize][i], 1<<logSize, i-vectorBytes, 0
			if step < 0 {
				first = vectorBytes - size
			}
			for at := first; at >= 0 && at+size <= vectorBytes && p.count*size < vectorBytes; at, p.count = at+step, p.count+1 {
				for b := range size {
					p.places[p.count*size+b] = byte(at + b)
				}
			}
		}
	}
	return all
}()

func at(base unsafe.Pointer, offset int) *byte { return (*byte)(unsafe.Add(base, offset)) }
