//go:build !amd64

package widen

func vectorIntegers[T Integer]([]float64, []T) int { return 0 }

func vectorHalves([]float64, []uint16) int { return 0 }

func vectorSingles([]float32, []uint16) int { return 0 }

func vectorBytes[T int8 | uint8]([]float32, []T) int { return 0 }
