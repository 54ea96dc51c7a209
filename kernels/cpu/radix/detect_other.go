//go:build !amd64

package radix

func scatterAhead(_, _ Column, _ []uint64) int { return 0 }

func vectorRanks(_ []uint64, _ Column, _ Order) int { return 0 }
