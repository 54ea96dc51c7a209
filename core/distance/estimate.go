package distance

import (
	"math"
	"slices"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// The sample's moments are taken in one pass by Welford's updates, on values less one near their middle. So a column
// far from the origin keeps its digits, and a constant one has a variance of exactly 0.

func (p problem) sampleRows() (rows int) {
	for _, set := range p.sample {
		rows += set.Rows
	}
	return rows
}

// middleOf returns the median of up to 63 finite values from all over a column, or 0. No outlier moves it far.
func middleOf(set array.Matrix, col int) float64 {
	var picked [63]float64
	values, count := picked[:0], min(set.Rows, len(picked))
	for i := range count {
		if v := valueAt(set, i*set.Rows/count, col); v-v == 0 {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func middles(memory *pipeline.Loans, set array.Matrix) ([]float64, error) {
	centre, err := pipeline.Borrow[float64](memory, set.Cols)
	for k := range centre {
		centre[k] = middleOf(set, k)
	}
	return centre, err
}

// eachSampleRow fills values from every row of the sample in turn, starting at a column, less the centre.
func (p problem) eachSampleRow(w *pipeline.Worker, first int, centre, values []float64, visit func()) error {
	for _, set := range p.sample {
		for row := range set.Rows {
			if err := w.Stopped(); err != nil {
				return err
			}
			load(values, set, row, first)
			addMultiple(values, -1, centre)
			visit()
		}
	}
	return nil
}

func (p problem) estimateVariances(call *pipeline.Call, variances []float64) error {
	const band = 16 // columns
	work := pipeline.Work{Chunks: array.CeilDiv(len(variances), band), Seconds: float64(p.sampleRows()*len(variances)) * 3e-9}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		var centre, row, count, mean, sum [band]float64
		first := chunk * band
		values := row[:min(band, len(variances)-first)]
		for k := range values {
			centre[k] = middleOf(p.sample[0], first+k)
		}
		err := p.eachSampleRow(w, first, centre[:], values, func() {
			for k, v := range values {
				if !p.options.OmitNaN || !math.IsNaN(v) {
					count[k]++
					step := v - mean[k]
					mean[k] += step / count[k]
					sum[k] += step * (v - mean[k])
				}
			}
		})
		for k := range values {
			variances[first+k] = sum[k] / max(count[k]-1, 0)
		}
		return err
	})
}

func checkSampleSize(rows, columns int) error {
	if rows > columns {
		return nil
	}
	return status.Errorf(status.BadArgument, "the covariance of %d rows of %d columns is singular; it takes at least %d "+
		"rows. Give more, or give the metric its matrix.", rows, columns, columns+1)
}

// estimateCovariance fills the lower triangle of a dense matrix.
func (p problem) estimateCovariance(call *pipeline.Call, centre []float64, covariance array.Matrix) error {
	const band = 16 // rows of the matrix, which stay in a cache while the sample goes by
	d := len(centre)
	work := pipeline.Work{
		Chunks: array.CeilDiv(d, band), Seconds: float64(p.sampleRows()) * float64(d*d) * 0.5e-9,
		Scratch: array.Float64.Bytes(2 * d),
	}
	return call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		first := (work.Chunks - 1 - chunk) * band // the longest first
		end, count, scratch := min(first+band, d), 0, unsafe.Slice((*float64)(w.Scratch), 2*d)
		step, mean := scratch[:d], scratch[d:][:end]
		clear(mean)
		for i := first; i < end; i++ {
			clear(rowOf[float64](covariance, i))
		}
		err := p.eachSampleRow(w, 0, centre, step, func() {
			if p.options.OmitNaN && slices.ContainsFunc(step, math.IsNaN) {
				return
			}
			count++
			addMultiple(step[:end], -1, mean)
			addMultiple(mean, 1/float64(count), step)
			for i := first; i < end; i++ {
				addMultiple(rowOf[float64](covariance, i)[:i+1], step[i]*float64(count-1)/float64(count), step)
			}
		})
		if err != nil {
			return err
		}
		for i := first; i < end; i++ {
			divide(rowOf[float64](covariance, i), float64(count-1))
		}
		return checkSampleSize(count, d)
	})
}
