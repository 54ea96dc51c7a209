//go:build !amd64

package widen

func vectorIntegers[T Integer]([]float64, []T) int { return 0 }
