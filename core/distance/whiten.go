package distance

import (
	"math"
	"slices"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// whitening returns the change of coordinates that makes the Mahalanobis distance the Euclidean. With VI = FᵀF that is
// a product with F; with a covariance FᵀF, a solution of Fᵀz = x.
func (p problem) whitening(memory *pipeline.Loans) (transform, error) {
	d := p.x.Cols
	centre, err := middles(memory, p.reference)
	if err != nil {
		return nil, err
	}
	matrix, err := memory.Matrix(array.Float64, d, d)
	if err != nil {
		return nil, err
	}
	name, given := "the sample's covariance", p.options.arrays()
	if len(given) > 0 {
		name = given[0].Name
		copySymmetricPart(matrix, given[0].Matrix())
	} else if err := p.estimateCovariance(memory.Call, centre, matrix); err != nil {
		return nil, err
	}
	if finite := mirrorLower(matrix); !finite && len(given) > 0 {
		return nil, status.Errorf(status.BadArgument, "%s holds a NaN or an Inf.", name)
	} else if !finite {
		return func(row, _ []float64) { fill(row, math.NaN()) }, nil
	}

	noise := float64(d) * 0x1p-50
	if len(given) == 0 {
		noise += math.Sqrt(float64(p.sampleRows())) * 0x1p-50
	}
	negligible := 0x1p-30
	if len(given) > 0 && given[0].DType == array.Float32 {
		negligible = 0x1p-12
	}
	f, err := factorise(memory.Call, matrix, noise, negligible)
	switch {
	case err != nil:
		return nil, err
	case f.indefinite:
		return nil, status.Errorf(status.BadArgument, "%s has a negative eigenvalue, so some distances would not be real.", name)
	case p.options.VI != nil:
		return func(row, spare []float64) {
			addMultiple(row, -1, centre)
			copy(spare, row)
			for k := range row {
				row[k] = weightedSum(rowOf[float64](matrix, k), spare)
			}
		}, nil
	case len(f.pivots) < d:
		return nil, status.Errorf(status.BadArgument, "%s is singular: column %d is constant, or a combination of others. "+
			"Drop such columns, or give a pseudo-inverse as VI.", name, slices.Index(f.taken, false))
	}
	return func(row, rest []float64) {
		addMultiple(row, -1, centre)
		copy(rest, row)
		for _, k := range f.pivots {
			row[k] = rest[k] / valueAt(matrix, k, k)
			addMultiple(rest, -row[k], rowOf[float64](matrix, k))
		}
	}, nil
}

// copySymmetricPart fills the lower triangle.
func copySymmetricPart(to, from array.Matrix) {
	for i := range to.Rows {
		row := rowOf[float64](to, i)
		for j := range i + 1 {
			row[j] = valueAt(from, i, j)/2 + valueAt(from, j, i)/2
		}
	}
}

// mirrorLower copies the lower triangle to the upper, and reports whether it is finite.
func mirrorLower(m array.Matrix) bool {
	for i := range m.Rows {
		for j, v := range rowOf[float64](m, i)[:i+1] {
			if v-v != 0 {
				return false
			}
			rowOf[float64](m, j)[i] = v
		}
	}
	return true
}

// factors describes a Cholesky factorisation with pivoting, which a semidefinite matrix has too.
type factors struct {
	pivots     []int  // in the order taken; their number is the rank
	taken      []bool // for each column, whether it is a pivot
	indefinite bool
}

// factorise replaces a symmetric matrix by F, such that it was FᵀF. A column is no pivot once its diagonal has fallen
// to the share `noise` of what it was, which does not depend on the columns' units. What the pivots leave unexplained
// must be `negligible` beside the largest entry.
func factorise(call *pipeline.Call, m array.Matrix, noise, negligible float64) (factors, error) {
	f, floor, top := factors{taken: make([]bool, m.Rows)}, make([]float64, m.Rows), 0.0
	for k := range floor {
		floor[k], top = noise*math.Abs(valueAt(m, k, k)), max(top, valueAt(m, k, k))
	}
	dismiss := func(value *float64) {
		f.indefinite = f.indefinite || math.Abs(*value) > negligible*top
		*value = 0
	}
	for {
		pivot, square := -1, 0.0
		for k := range floor {
			if v := valueAt(m, k, k); !f.taken[k] && v > max(floor[k], square) {
				pivot, square = k, v
			}
		}
		if pivot < 0 {
			break
		}
		row, root := rowOf[float64](m, pivot), math.Sqrt(square)
		for k := range row {
			switch {
			case f.taken[k]:
				row[k] = 0
			case math.Abs(row[k]) > 2*root*math.Sqrt(max(valueAt(m, k, k), floor[k])):
				dismiss(&row[k]) // no semidefinite matrix has this, and noise over noise would spoil the rest
			}
		}
		divide(row, root)
		f.pivots, f.taken[pivot] = append(f.pivots, pivot), true
		if err := eliminate(call, m, row, f.taken); err != nil {
			return f, err
		}
	}
	for i, taken := range f.taken {
		for j := 0; !taken && j < m.Cols; j++ {
			if row := rowOf[float64](m, i); f.taken[j] {
				row[j] = 0
			} else {
				dismiss(&row[j])
			}
		}
	}
	return f, nil
}

// eliminate takes a row's outer product off the rows that are not yet pivots.
func eliminate(call *pipeline.Call, m array.Matrix, row []float64, taken []bool) error {
	const band = 64
	work := pipeline.Work{Chunks: array.CeilDiv(m.Rows, band), Seconds: float64(m.Rows*m.Cols) * 0.3e-9}
	return call.Parallel(work, func(_ *pipeline.Worker, chunk int) error {
		for i := chunk * band; i < min((chunk+1)*band, m.Rows); i++ {
			if !taken[i] && row[i] != 0 {
				addMultiple(rowOf[float64](m, i), -row[i], row)
			}
		}
		return nil
	})
}
