//go:build !amd64

package pairs

func vectorKernels[T Float](Term) []Kernel[T] { return nil }

func vectorSkip[T Float]([]T, T) int { return 0 }

func vectorWithin[T Float]([]T, T) (uint64, bool) { return 0, false }

func vectorProducts() []ProductKernel { return nil }

func vectorPack[T Float]() Pack[T] { return nil }

func vectorOutside[T Float]([]T, T, T) (int, bool) { return 0, false }

func vectorDivide([]float64, float64) int { return 0 }

func vectorSubtract([]float64, float64) int { return 0 }

func vectorConclude[T Float](Formula, []T, []T, float64) int { return 0 }

func vectorCarry[T Float]([]float64, []T) int { return 0 }

func vectorArcs(_, _ []float64) int { return 0 }

func vectorMoments(_, _, _, _ []float64, _ int) int { return 0 }

func vectorLogs([]float64, float64) int { return 0 }

func vectorGaussians([]float64, float64) int { return 0 }
