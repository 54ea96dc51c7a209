//go:build !amd64

package quicksort

// Vectorised says that these sorts are faster than counting.
var Vectorised = false

func partition[T Word](to, from []T, pivot T, _ int) int { return plainPartition(to, from, pivot) }

func vectorFilter[T Word](_, _ []T, _, _, _ T) (count, done int) { return 0, 0 }

func sortFew[T Word](to, from []T) { plainSortFew(to, from) }
