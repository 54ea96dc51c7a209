package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// NearestToAny is Nearest, but a single query may be a vector, whose results are vectors too.
func NearestToAny(queries, points, distances, indices array.View, options metric.Options) (pipeline.Job, error) {
	single, err := isSingle(queries)
	if single {
		k := distances.Len()
		if err = metric.CheckShape(distances, k); err == nil {
			err = metric.CheckShape(indices, k)
		}
	}
	switch {
	case err != nil:
		return pipeline.Job{}, err
	case single:
		return Nearest(asRow(queries), points, asRow(distances), asRow(indices), options)
	default:
		return Nearest(queries, points, distances, indices, options)
	}
}

// NearestToAnyResult describes the distances of NearestToAny.
func NearestToAnyResult(queries, points array.View, k int, options metric.Options) (array.View, error) {
	switch single, err := isSingle(queries); {
	case err != nil:
		return array.View{}, err
	case single:
		result, err := NearestResult(asRow(queries), points, k, options)
		result.Shape = []int{k}
		return result, err
	default:
		return NearestResult(queries, points, k, options)
	}
}

func isSingle(queries array.View) (bool, error) {
	if len(queries.Shape) != 1 && len(queries.Shape) != 2 {
		return false, status.Errorf(status.BadArgument, "%s must have 2 dimensions, a point in each row, or 1 for a single point, not %d.",
			queries.Name, len(queries.Shape))
	}
	return len(queries.Shape) == 1, nil
}

func asRow(vector array.View) array.View {
	vector.Shape, vector.Strides = []int{1, vector.Shape[0]}, append([]array.Bytes{0}, vector.Strides...)
	return vector
}
