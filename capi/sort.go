package main

// #include "entry.h"
import "C"

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/core/sorting"
	"cuferry/core/status"
)

//export goRadixSortPairs
func goRadixSortPairs(thread *C.capi_thread, keys, values uintptr, n C.size_t) C.int {
	return operate(thread, "radixSortPairs", 0, func(a *arguments) (pipeline.Job, error) {
		if n > math.MaxInt {
			return pipeline.Job{}, status.Errorf(status.BadArgument, "n is %d, which is too large to address. "+
				"Was it a negative number?", n)
		}
		k, v := a.dense("keys", keys, array.Uint32, int(n)), a.dense("values", values, array.Uint32, int(n))
		return sorting.Sort(sorting.Arrays{Keys: &k, Values: &v, SortedKeys: &k, SortedValues: &v}, sorting.Options{})
	})
}

//export goSort
func goSort(thread *C.capi_thread, keys, keysLayout, values, valuesLayout, sortedKeys, sortedKeysLayout,
	sortedValues, sortedValuesLayout, permutation, permutationLayout, options, run uintptr,
) C.int {
	return operate(thread, "sort", run, func(a *arguments) (pipeline.Job, error) {
		keysView := a.view("keys", keys, keysLayout)
		arrays := sorting.Arrays{
			Keys:         &keysView,
			Values:       a.viewIfGiven("values", values, valuesLayout),
			SortedKeys:   a.viewIfGiven("sorted_keys", sortedKeys, sortedKeysLayout),
			SortedValues: a.viewIfGiven("sorted_values", sortedValues, sortedValuesLayout),
			Permutation:  a.viewIfGiven("permutation", permutation, permutationLayout),
		}
		given := readOptions[C.cuferry_sort_options](a, "options", options)
		return sorting.Sort(arrays, sorting.Options{
			Descending: given.descending != 0, NaNFirst: given.nan_first != 0,
			BeginBit: int(given.begin_bit), EndBit: int(given.end_bit),
			HasAxis: given.has_axis != 0, Axis: int(given.axis),
		})
	})
}
