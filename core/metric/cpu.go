package metric

import (
	"slices"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/bits"
	"cuferry/kernels/cpu/move"
	"cuferry/kernels/cpu/pairs"
)

// CPUTile is the side of a tile that keeps a run of x and the tile's sums in a second-level cache.
const CPUTile = 256

// leastPrefetched is the columns from which a strip is worth fetching ahead.
const leastPrefetched = 16

// CPUSummer computes the distances of tiles up to some size.
type CPUSummer[T pairs.Float] struct {
	Problem
	kernels *pairs.Set[T]
	advance func(work float64)
	ones    []T
	// The sums of a pass have rows x pitch elements. The padding keeps their rows in different cache sets.
	rows, pitch int
	// carries says that the sums of the runs are added up in float64.
	carries bool
	// ofBytes sums the runs, if the problem sumsBytes.
	ofBytes *CPUSummer[float32]
}

// NewCPUSummer takes a function that is told of the work done, in Terms.
func NewCPUSummer[T pairs.Float](p Problem, tiles Tiling, advance func(float64)) *CPUSummer[T] {
	s := &CPUSummer[T]{
		Problem: p, kernels: pairs.Best[T](), advance: advance, ones: slices.Repeat([]T{1}, min(p.X.Cols, pairs.Run)),
		rows: array.RoundUp(tiles.TileRows, pairs.MostRows), pitch: array.RoundUp(tiles.TileCols, pairs.MostCols) + 16,
		carries: p.X.Cols > pairs.Run,
	}
	if p.sumsBytes() {
		p.Working = array.Float32
		s.ofBytes = NewCPUSummer[float32](p, tiles, advance)
		s.ofBytes.carries = true
	}
	return s
}

// Method names the kernels, for the report.
func (s *CPUSummer[T]) Method() string {
	if s.Bitwise() {
		return s.Engine() + ", " + bits.Best.Name
	}
	return s.Engine() + ", " + s.kernels[s.passes[0].term].Name
}

func (s *CPUSummer[T]) counter() bitCounter { return bitCounter{&s.Problem, s.rows, s.pitch} }

// workspace is one worker's scratch memory. Rows beyond a tile's edge are computed like any other, then dropped.
type workspace[T pairs.Float] struct {
	x     []T       // one run of the tile's rows of x
	strip []T       // one run of a block's rows of y, column by column; it stays in the first-level cache
	spare []T       // the same before it is turned, if it is converted; then the run's weights
	sums  []T       // of the current run, for each pass
	carry []float64 // of all runs so far, when there are several
}

func (s *CPUSummer[T]) lengths() (x, strip, spare, sums, carry int) {
	if s.carries {
		carry = s.rows * s.pitch
	}
	strip = pairs.Run * pairs.MostCols
	return s.rows * pairs.XPitch, strip, strip + pairs.Run, s.rows * s.pitch * len(s.passes), carry
}

// ScratchBytes is what Compute needs.
func (s *CPUSummer[T]) ScratchBytes() array.Bytes {
	if s.Bitwise() {
		_, size := s.counter().workspace(nil)
		return size
	}
	if s.ofBytes != nil {
		return s.ofBytes.ScratchBytes()
	}
	x, strip, spare, sums, carry := s.lengths()
	return s.Working.Bytes(x+strip+spare+sums) + array.Float64.Bytes(carry)
}

func (s *CPUSummer[T]) workspace(scratch unsafe.Pointer) workspace[T] {
	x, strip, spare, sums, carry := s.lengths()
	values := unsafe.Slice((*T)(unsafe.Add(scratch, array.Float64.Bytes(carry))), x+strip+spare+sums)
	end := len(values) - sums
	return workspace[T]{values[:x], values[x : x+strip], values[x+strip : end], values[end:], unsafe.Slice((*float64)(scratch), carry)}
}

// matrix describes part of the workspace.
func (s *CPUSummer[T]) matrix(values []T, rows, cols, pitch int) array.Matrix {
	return array.Dense(unsafe.Pointer(&values[0]), s.Working, rows, pitch).Block(0, 0, rows, cols)
}

// Compute returns a tile's distances, which lie in the first ScratchBytes of the scratch.
func (s *CPUSummer[T]) Compute(scratch unsafe.Pointer, stopped func() error, t Tile) (array.Matrix, error) {
	if s.Bitwise() {
		return s.counter().compute(scratch, stopped, s.advance, t)
	}
	if s.ofBytes != nil {
		return s.computeBytes(scratch, stopped, t)
	}
	w, plane := s.workspace(scratch), s.rows*s.pitch
	if s.X.Cols == 0 {
		clear(w.sums)
		s.advance(Terms(t.Rows, t.Cols, 0, true))
	}
	for i, pass := range s.passes {
		sums := w.sums[i*plane:]
		if err := s.sumRuns(w, stopped, t, pass, sums); err != nil {
			return array.Matrix{}, err
		}
		s.close(w.carry, t, s.kernels[pass.term], sums)
	}
	return s.distances(w.sums, t), nil
}

// distances applies the formula to a tile's sums.
func (s *CPUSummer[T]) distances(sums []T, t Tile) array.Matrix {
	cols := t.Cols
	if s.formula == half || s.formula == negated { // the padding costs less than a ragged end
		cols = array.RoundUp(cols, pairs.ConcludeStep)
	}
	for row := 0; row < t.Rows && s.formula != asSummed; row++ {
		conclude(s.formula, s.constant, sums[row*s.pitch:], cols, s.rows*s.pitch)
	}
	return s.matrix(sums, t.Rows, t.Cols, s.pitch)
}

// sumRuns leaves the totals of a pass in the carry, if there is one, and else in its sums.
func (s *CPUSummer[T]) sumRuns(w workspace[T], stopped func() error, t Tile, p pass, sums []T) error {
	for first, dims := 0, s.X.Cols; first < dims; first += pairs.Run {
		length := min(pairs.Run, dims-first)
		if err := s.sumRun(w, stopped, t, p, sums, first, length); err != nil {
			return err
		}
		if s.carries {
			s.carryRun(w.carry, t, p, sums, first == 0)
		}
		s.advance(Terms(t.Rows, t.Cols, length, first+length == dims) / float64(len(s.passes)))
	}
	return nil
}

// sumRun sums one run of columns. It asks whether to stop at each strip, since subnormal values can make a run take a
// hundred times longer than planned.
func (s *CPUSummer[T]) sumRun(w workspace[T], stopped func() error, t Tile, p pass, sums []T, first, length int) error {
	k, weights := &s.kernels[p.term], s.ones
	if s.weighted() && !p.unweighted {
		weights = w.spare[len(w.strip):]
		s.weights.read(0, first, s.matrix(weights, 1, length, length))
	}
	blocks := array.CeilDiv(t.Rows, k.Rows)
	s.X.read(t.Top, first, s.matrix(w.x, t.Rows, length, pairs.XPitch))
	// Whatever the scratch held might be subnormal too.
	clear(w.x[t.Rows*pairs.XPitch : blocks*k.Rows*pairs.XPitch])
	// Rows that must be converted or gathered are read for as many strips at once as the spare memory holds.
	direct, group := s.Y.serveAs(s.Working) && (s.Y.RowsContiguous() || s.Y.T().RowsContiguous()), t.Cols
	if !direct {
		group = len(w.strip) / length / k.Cols * k.Cols
	}
	for left := 0; left < t.Cols; left += group {
		rows := s.Y.Block(t.Left+left, first, min(group, t.Cols-left), length)
		if !direct {
			rows = s.matrix(w.spare, rows.Rows, length, length)
			s.Y.read(t.Left+left, first, rows)
		}
		prefetches := direct && worthPrefetching(rows)
		for top := 0; top < rows.Rows; top += k.Cols {
			if err := stopped(); err != nil {
				return err
			}
			turn(w.strip[:length*k.Cols], k.Cols, &rows, top)
			if prefetches {
				move.Prefetch(uintptr(rows.Base)+uintptr((top+k.Cols)*int(rows.RowStride)), k.Cols*int(rows.RowStride))
			}
			k.Sum(w.x, w.strip, weights, w.sums[left+top:], sums[left+top:], s.pitch, blocks, length, T(p.a), T(p.b))
		}
	}
	return nil
}

// worthPrefetching reports whether a block's rows, and those after them, make one stretch of memory. The processor does not
// see that by itself, since they are turned side by side. A run of a single long row is contiguous, but the next row is far away.
func worthPrefetching(rows array.Matrix) bool {
	return rows.Cols >= leastPrefetched && rows.RowsContiguous() && rows.RowStride == rows.DType.Bytes(rows.Cols)
}

// turn stores up to that many rows, from the top one on, column by column. A strip of a few columns is so little work that
// array.Copy would take longer to choose its loop than the kernel to sum it.
func turn[T pairs.Float](strip []T, width int, rows *array.Matrix, top int) {
	count, size, rowStride, colStride := min(width, rows.Rows-top), array.SizeOf[T](), rows.RowStride, rows.ColStride
	from, done := unsafe.Add(rows.Base, array.Bytes(top)*rowStride), 0
	if count < width {
		clear(strip)
	} else if colStride == size {
		if turned, across := move.Transpose(unsafe.Pointer(&strip[0]), width*int(size), from, int(rowStride), rows.Cols, count, int(size)); across == count {
			done = turned
		}
	}
	for k := done; k < rows.Cols; k++ {
		column, to := unsafe.Add(from, array.Bytes(k)*colStride), strip[k*width:][:count]
		if rowStride == size {
			copy(to, unsafe.Slice((*T)(column), count))
			continue
		}
		for i := range to {
			to[i] = *(*T)(unsafe.Add(column, array.Bytes(i)*rowStride))
		}
	}
}

func (s *CPUSummer[T]) carryRun(carries []float64, t Tile, p pass, sums []T, opens bool) {
	for row := range t.Rows {
		carry := carries[row*s.pitch:][:t.Cols]
		if opens {
			clear(carry)
		}
		run := sums[row*s.pitch:][:len(carry)]
		if p.term == pairs.Largest {
			for col, sum := range run {
				carry[col] = max(carry[col], float64(sum))
			}
			continue
		}
		pairs.Carry(carry, run)
	}
}

// close leaves the totals of a pass, or their roots, in its sums.
func (s *CPUSummer[T]) close(carries []float64, t Tile, kernel pairs.Kernel[T], all []T) {
	for row := range t.Rows {
		sums := all[row*s.pitch:]
		switch {
		case len(carries) > 0:
			totals := carries[row*s.pitch:]
			if s.root {
				rootsOfTotals(totals, t.Cols)
			}
			s.matrix(sums, 1, t.Cols, t.Cols).Store(totals[:t.Cols], 0, 0)
		case s.root:
			kernel.Roots(sums[:array.RoundUp(t.Cols, kernel.Cols)])
		}
	}
}

// rootsOfTotals replaces the first totals of a padded row by their roots.
func rootsOfTotals(totals []float64, count int) {
	kernel := &pairs.Best[float64]()[pairs.Squares]
	totals = totals[:array.RoundUp(count, kernel.Cols)]
	clear(totals[count:])
	kernel.Roots(totals)
}
