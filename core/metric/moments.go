package metric

import (
	"math"
	"slices"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cuda"
)

// The sums from which a sample's variances or covariance follow, for a set in host memory. As everywhere, terms are summed in
// runs, here of rows, and the runs are added in order. So any number of threads, or a GPU, gives the same bits.

const (
	// momentsBand is the columns that a worker takes through a run of rows.
	momentsBand = 128
	// mostPartials is the values that the runs in hand may take together, unless one run needs more.
	mostPartials = 1 << 21
)

// sumRuns sets the totals to the sums of what each run of some rows gives. The work is that of one run, in chunks that
// each fill their own part of its sums.
func sumRuns(call *pipeline.Call, rows int, totals []float64, work pipeline.Work, sum func(w *pipeline.Worker, top, rows, chunk int, to []float64) error) error {
	memory, runs := pipeline.Arena{Call: call}, array.CeilDiv(rows, pairs.Run)
	defer memory.Release()
	atOnce := min(runs, max(1, mostPartials/len(totals)))
	partials, err := pipeline.Allocate[float64](&memory, atOnce*len(totals))
	if err == nil {
		err = call.ParallelSpans(len(partials), 1e-9, func(first, end int) { clear(partials[first:end]) })
	}
	for _, part := range pipeline.Spans(totals, call.Stopped) {
		clear(part)
	}
	for first := 0; first < runs && err == nil; first += atOnce {
		count := min(atOnce, runs-first)
		all := pipeline.Work{Chunks: count * work.Chunks, Seconds: float64(count) * work.Seconds, Scratch: work.Scratch}
		err = call.Parallel(all, func(w *pipeline.Worker, chunk int) error {
			run := chunk / work.Chunks
			top := (first + run) * pairs.Run
			return sum(w, top, min(pairs.Run, rows-top), chunk%work.Chunks, partials[run*len(totals):][:len(totals)])
		})
		if err == nil {
			err = call.ParallelSpans(len(totals), float64(count)*0.5e-9, func(from, end int) {
				for run := range count {
					pairs.Carry(totals[from:end], partials[run*len(totals)+from:])
				}
			})
		}
	}
	return err
}

const valuesPerMoments = int(unsafe.Sizeof(cuda.Moments{}) / 8)

func asMoments(values []float64) []cuda.Moments {
	return unsafe.Slice((*cuda.Moments)(unsafe.Pointer(&values[0])), len(values)/valuesPerMoments)
}

// sumMoments gives the Moments of each column less its centre.
func sumMoments(call *pipeline.Call, set Points, centre []float64, omitNaN bool, totals []float64) error {
	if set.OnGPU() {
		return sumMomentsOnGPU(call, set, centre, omitNaN, totals)
	}
	work := pipeline.Work{
		Chunks: array.CeilDiv(set.Cols, momentsBand), Seconds: float64(min(set.Rows, pairs.Run)*set.Cols) * 2e-9,
		Scratch: array.Float64.Bytes(convertedValues),
	}
	return sumRuns(call, set.Rows, totals, work, func(w *pipeline.Worker, top, rows, chunk int, to []float64) error {
		left := chunk * momentsBand
		cols := min(momentsBand, set.Cols-left)
		var sums, squares, omitted [momentsBand]float64
		for first, height := 0, convertedValues/cols; first < rows; first += height {
			values := unsafe.Slice((*float64)(w.Scratch), min(height, rows-first)*cols)
			set.read(top+first, left, array.Dense(w.Scratch, array.Float64, len(values)/cols, cols))
			if omitNaN {
				omitNaNs(values, centre[left:][:cols], omitted[:])
				pairs.Moments(sums[:cols], squares[:], noCentre[:], values)
			} else {
				pairs.Moments(sums[:cols], squares[:], centre[left:], values)
			}
		}
		for col := range cols {
			asMoments(to)[left+col] = cuda.Moments{Count: float64(rows) - omitted[col], Sum: sums[col], Squares: squares[col]}
		}
		return nil
	})
}

var noCentre [momentsBand]float64

// omitNaNs takes the centre off some dense rows, makes 0 of each NaN, and counts those of each column.
func omitNaNs(values, centre, counts []float64) {
	for row := range slices.Chunk(values, len(centre)) {
		for col, middle := range centre {
			if row[col] -= middle; math.IsNaN(row[col]) {
				row[col] = 0
				counts[col]++
			}
		}
	}
}

// sumProducts gives the lower triangle of the square of products of each two columns less their centres. A last column of
// ones gives their sums and their count. With omitNaN, the rows that hold one are left out.
func sumProducts(call *pipeline.Call, set Points, centre []float64, omitNaN bool, totals []float64) error {
	if set.OnGPU() {
		return sumProductsOnGPU(call, set, centre, omitNaN, totals)
	}
	memory := pipeline.Arena{Call: call}
	defer memory.Release()
	var omitted []bool
	if omitNaN {
		var err error
		if omitted, err = rowsWithNaN(&memory, set); err != nil {
			return err
		}
	}
	width, centred := set.Cols+1, set.less(centre)
	side := min(width, momentsBand)
	tiles := Tiling{Rows: width, Cols: width, TileRows: side, TileCols: side, Mirrored: true, Upper: true}
	product, blockBytes := newMultiplier(side, side, pairs.Run), array.Float64.Bytes(pairs.Run*side)
	work := pipeline.Work{
		Chunks: tiles.Count(), Seconds: float64(min(set.Rows, pairs.Run)*width) * (2e-9 + float64(width)*productSeconds),
		Scratch: product.scratchBytes() + 2*blockBytes,
	}
	return sumRuns(call, set.Rows, totals, work, func(w *pipeline.Worker, top, rows, chunk int, to []float64) error {
		columns := func(left, cols int, at unsafe.Pointer) Points {
			block := array.Dense(at, array.Float64, rows, cols)
			if own := min(cols, set.Cols-left); own > 0 {
				centred.read(top, left, block.Block(0, 0, rows, own))
			}
			for row := range rows {
				if omitNaN && omitted[top+row] {
					clear(array.RowOf[float64](block, row))
				} else if left+cols == width {
					block.SetFloat(row, cols-1, 1)
				}
			}
			return Points{Matrix: block.T()}
		}
		t := tiles.At(chunk).Image()
		x := columns(t.Top, t.Rows, product.spare(w))
		y := x
		if t.Left != t.Top {
			y = columns(t.Left, t.Cols, unsafe.Add(product.spare(w), blockBytes))
		}
		sums, err := product.multiply(w, x, y, Tile{Rows: t.Rows, Cols: t.Cols})
		if err == nil {
			array.Copy(squareOf(to, width).Block(t.Top, t.Left, t.Rows, t.Cols), sums)
		}
		return err
	})
}

func squareOf(values []float64, side int) array.Matrix {
	return array.Dense(unsafe.Pointer(&values[0]), array.Float64, side, side)
}

func rowsWithNaN(memory *pipeline.Arena, set Points) ([]bool, error) {
	found, err := pipeline.Allocate[bool](memory, set.Rows)
	if err != nil {
		return nil, err
	}
	return found, memory.Call.ParallelSpans(set.Rows, float64(set.Cols+8)*1e-9, func(first, end int) {
		values := make([]float64, set.Cols)
		for row := first; row < end; row++ {
			set.load(values, row, 0)
			found[row] = slices.ContainsFunc(values, math.IsNaN)
		}
	})
}
