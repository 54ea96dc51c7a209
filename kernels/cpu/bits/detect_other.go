//go:build !amd64

package bits

func vectorKernels() []Kernel { return nil }

func vectorPack([]uint32, int, Rows, int) bool { return false }

func vectorLength([]float64) int { return 0 }

var vectorRatios, vectorYule = ratios, yule
