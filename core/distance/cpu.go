package distance

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/pairs"
)

func (p problem) onCPU(call *pipeline.Call) error {
	if p.wide() {
		return runCPU(call, p, pairs.Best[float64]())
	}
	return runCPU(call, p, pairs.Best[float32]())
}

func runCPU[T pairs.Float](call *pipeline.Call, p problem, kernel pairs.Kernel[T]) error {
	job := cpuJob[T]{problem: p, kernel: kernel, tiles: planCPU(p.shape(), call.Threads()), call: call}
	call.Begin("direct, "+kernel.Name, job.tiles.count(), job.tiles.terms(p.x.Cols))
	work := pipeline.Work{Chunks: job.tiles.count(), Seconds: p.cost().OnCPU(1), Scratch: job.scratchBytes()}
	return call.Parallel(work, job.computeTile)
}

type cpuJob[T pairs.Float] struct {
	problem
	kernel pairs.Kernel[T]
	tiles  tiling
	call   *pipeline.Call
}

// workspace is one worker's scratch memory. Rows beyond a tile's edge are computed like any other, then dropped.
type workspace[T pairs.Float] struct {
	x     []T       // one run of the tile's rows of x
	strip []T       // one run of kernel.Cols rows of y, column by column; it stays in the first-level cache
	sums  []T       // of the current run
	carry []float64 // of all runs so far, when there are several
}

// pitch is the distance in elements between rows of the sums. The padding keeps them in different cache sets.
func (j cpuJob[T]) pitch() int { return j.tiles.tileCols + 16 }

func (j cpuJob[T]) lengths() (x, strip, sums, carry int) {
	sums = j.tiles.tileRows * j.pitch()
	if j.x.Cols > pairs.Run {
		carry = sums
	}
	return j.tiles.tileRows * pairs.XPitch, pairs.Run * j.kernel.Cols, sums, carry
}

func (j cpuJob[T]) scratchBytes() array.Bytes {
	x, strip, sums, carry := j.lengths()
	return j.x.DType.Bytes(x+strip+sums) + array.Float64.Bytes(carry)
}

func (j cpuJob[T]) workspace(scratch unsafe.Pointer) workspace[T] {
	x, strip, sums, carry := j.lengths()
	values := unsafe.Slice((*T)(unsafe.Add(scratch, array.Float64.Bytes(carry))), x+strip+sums)
	return workspace[T]{values[:x], values[x : x+strip], values[x+strip:], unsafe.Slice((*float64)(scratch), carry)}
}

// matrix describes part of the workspace.
func (j cpuJob[T]) matrix(values []T, rows, cols, pitch int) array.Matrix {
	return array.Dense(unsafe.Pointer(&values[0]), j.x.DType, rows, pitch).Block(0, 0, rows, cols)
}

func (j cpuJob[T]) computeTile(worker *pipeline.Worker, chunk int) error {
	t, w, columns := j.tiles.at(chunk), j.workspace(worker.Scratch), j.x.Cols
	if columns == 0 {
		clear(w.sums)
	}
	for first := 0; first < columns; first += pairs.Run {
		if err := worker.Stopped(); err != nil {
			return err
		}
		length := min(pairs.Run, columns-first)
		j.sumRun(w, t, first, length)
		if columns > pairs.Run {
			j.carryRun(w, t, first == 0)
		}
		j.call.Advance(terms(t.rows, t.cols, length, first+length == columns))
	}
	j.close(w, t)
	values := j.matrix(w.sums, t.rows, t.cols, j.pitch())
	array.Copy(j.out.Block(t.top, t.left, t.rows, t.cols), values)
	if j.tiles.mirrored {
		j.mirror(t, values)
	}
	return nil
}

// sumRun leaves the sums over one run of columns in w.sums.
func (j cpuJob[T]) sumRun(w workspace[T], t tile, first, length int) {
	k, blocks := j.kernel, array.CeilDiv(t.rows, j.kernel.Rows)
	array.Copy(j.matrix(w.x, t.rows, length, pairs.XPitch), j.x.Block(t.top, first, t.rows, length))
	// Whatever the scratch held might be subnormal, which some processors take a hundred times longer over.
	clear(w.x[t.rows*pairs.XPitch : blocks*k.Rows*pairs.XPitch])
	for col := 0; col < t.cols; col += k.Cols {
		cols := min(k.Cols, t.cols-col)
		if cols < k.Cols {
			clear(w.strip[:length*k.Cols])
		}
		array.Copy(j.matrix(w.strip, length, cols, k.Cols), j.y.Block(t.left+col, first, cols, length).T())
		k.Squares(w.x, w.strip, w.sums[col:], j.pitch(), blocks, length)
	}
}

func (j cpuJob[T]) carryRun(w workspace[T], t tile, opens bool) {
	for row := range t.rows {
		carry := w.carry[row*j.pitch():][:t.cols]
		if opens {
			clear(carry)
		}
		for col, sum := range w.sums[row*j.pitch():][:len(carry)] {
			carry[col] += float64(sum)
		}
	}
}

// close leaves the distances in w.sums.
func (j cpuJob[T]) close(w workspace[T], t tile) {
	for row := range t.rows {
		sums := w.sums[row*j.pitch():]
		switch {
		case len(w.carry) > 0:
			for col, total := range w.carry[row*j.pitch():][:t.cols] {
				if j.root {
					total = math.Sqrt(total)
				}
				sums[col] = T(total)
			}
		case j.root:
			j.kernel.Roots(sums[:array.RoundUp(t.cols, j.kernel.Cols)])
		}
	}
}
