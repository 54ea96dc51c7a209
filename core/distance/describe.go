package distance

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/status"
)

func describe(options Options, sets []array.View, shape func(p problem) []int) (array.View, error) {
	dtype := array.Float32
	for _, v := range sets {
		if v.DType != array.Float32 {
			dtype = array.Float64
		}
	}
	p, err := check(sets, array.View{DType: dtype}, options)
	return array.Result(dtype, shape(p), append(sets, options.arrays()...)...), err
}

func BetweenResult(x, y array.View, options Options) (array.View, error) {
	return describe(options, []array.View{x, y}, func(p problem) []int { return []int{p.x.Rows, p.y.Rows} })
}

func CondensedResult(x array.View, options Options) (array.View, error) {
	if len(x.Shape) == 2 && x.Shape[0] > math.MaxInt32 {
		return array.View{}, status.Errorf(status.BadArgument, "the %d rows of %s have too many pairs to address.", x.Shape[0], x.Name)
	}
	return describe(options, []array.View{x}, func(p problem) []int { return []int{p.x.Rows * (p.x.Rows - 1) / 2} })
}

func NearestResult(x, y array.View, k int, options Options) (array.View, error) {
	v, err := describe(options, []array.View{x, y}, func(p problem) []int { return []int{p.x.Rows, k} })
	if err == nil && (k < 0 || k > y.Shape[0]) {
		err = status.Errorf(status.BadArgument, "k is %d, but it must be from 0 to the number of points, %d.", k, y.Shape[0])
	}
	return v, err
}
