package pairs

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F
)

// routines is one term in one instruction set. Its block is that of the generator: two vectors wide, and rows high.
type routines struct {
	rows   int
	speed  float64 // in float64; float32 is twice as fast
	narrow Sum[float32]
	wide   Sum[float64]
}

var avx512 = [Terms]routines{
	Squares:         {8, 14e9, squares32AVX512, squares64AVX512},
	Product:         {8, 24e9, product32AVX512, product64AVX512},
	WeightedSquares: {8, 10e9, weightedSquares32AVX512, weightedSquares64AVX512},
	Absolute:        {8, 10e9, absolute32AVX512, absolute64AVX512},
}

var avx2 = [Terms]routines{
	Squares:         {4, 9e9, squares32AVX2, squares64AVX2},
	WeightedSquares: {4, 6e9, weightedSquares32AVX2, weightedSquares64AVX2},
	Absolute:        {4, 7e9, absolute32AVX2, absolute64AVX2},
	Total:           {4, 7e9, total32AVX2, total64AVX2},
	Largest:         {4, 3e9, largest32AVX2, largest64AVX2},
	Unequal:         {4, 4e9, unequal32AVX2, unequal64AVX2},
	Either:          {4, 5e9, either32AVX2, either64AVX2},
	Cell:            {4, 4e9, cell32AVX2, cell64AVX2},
	Product:         {4, 14e9, product32AVX2, product64AVX2},
	Canberra:        {1, 2e9, canberra32AVX2, canberra64AVX2},
	Power:           {1, 0.3e9, power32AVX2, power64AVX2},
	Divergence:      {1, 0.3e9, divergence32AVX2, divergence64AVX2},
}

// A lane's arithmetic is the same in both instruction sets, so these serve both.
var (
	listed32 = [Terms]Listed[float32]{Squares: squaresListed32AVX2, WeightedSquares: weightedSquaresListed32AVX2, Product: productListed32AVX2}
	listed64 = [Terms]Listed[float64]{Squares: squaresListed64AVX2, WeightedSquares: weightedSquaresListed64AVX2, Product: productListed64AVX2}
)

func vectorKernels[T Float](term Term) []Kernel[T] {
	var wide []Kernel[float64]
	var narrow []Kernel[float32]
	if r := avx512[term]; hasAVX512 && r.rows > 0 {
		wide = append(wide, Kernel[float64]{"AVX-512", r.rows, 16, r.speed, r.wide, roots64AVX512, listed64[term]})
		narrow = append(narrow, Kernel[float32]{"AVX-512", r.rows, 32, 2 * r.speed, r.narrow, roots32AVX512, listed32[term]})
	}
	if r := avx2[term]; hasAVX2 {
		wide = append(wide, Kernel[float64]{"AVX2", r.rows, 8, r.speed, r.wide, roots64AVX2, listed64[term]})
		narrow = append(narrow, Kernel[float32]{"AVX2", r.rows, 16, 2 * r.speed, r.narrow, roots32AVX2, listed32[term]})
	}
	if kernels, ok := any(wide).([]Kernel[T]); ok {
		return kernels
	}
	return any(narrow).([]Kernel[T])
}

func vectorSkip[T Float](values []T, limit T) int {
	if !hasAVX2 {
		return 0
	}
	if wide, ok := any(values).([]float64); ok {
		return skip64AVX2(wide, float64(limit))
	}
	return skip32AVX2(any(values).([]float32), float32(limit))
}

func vectorWithin[T Float](values []T, limit T) (marks uint64, done bool) {
	if !hasAVX2 || len(values) != WithinMost {
		return 0, false
	}
	if wide, ok := any(values).([]float64); ok {
		return within64AVX2(wide, float64(limit)), true
	}
	return within32AVX2(any(values).([]float32), float32(limit)), true
}

func vectorProducts() (kernels []ProductKernel) {
	if hasAVX2 {
		kernels = []ProductKernel{{"AVX2", 8, 8, 25e9, products8x8AVX2}, {"AVX2", 6, 16, 40e9, products6x16AVX2}}
	}
	if hasAVX512 {
		kernels = append(kernels, ProductKernel{"AVX-512", 8, 32, 50e9, products8x32AVX512})
	}
	return kernels
}

func vectorPack[T Float]() Pack[T] {
	if !hasAVX2 {
		return nil
	}
	if wide, ok := any(Pack[float64](pack64AVX2)).(Pack[T]); ok {
		return wide
	}
	return any(Pack[float32](pack32AVX2)).(Pack[T])
}

func vectorOutside[T Float](values []T, least, most T) (done int, found bool) {
	if !hasAVX2 || len(values) == 0 {
		return 0, false
	}
	if wide, ok := any(values).([]float64); ok {
		return len(values), outside64AVX2(wide, float64(least), float64(most)) != 0
	}
	return len(values), outside32AVX2(any(values).([]float32), float32(least), float32(most)) != 0
}

func vectorDivide(values []float64, divisor float64) (done int) {
	if !hasAVX2 || len(values) == 0 {
		return 0
	}
	divide64AVX2(values, divisor)
	return len(values)
}

func vectorSubtract(values []float64, number float64) (done int) {
	if !hasAVX2 || len(values) == 0 {
		return 0
	}
	subtract64AVX2(values, number)
	return len(values)
}

func vectorConclude[T Float](f Formula, sums, seconds []T, constant float64) (done int) {
	if !hasAVX2 || len(sums) == 0 {
		return 0
	}
	if wide, ok := any(sums).([]float64); ok {
		conclude64AVX2(int(f), wide, any(seconds).([]float64), constant)
	} else {
		conclude32AVX2(int(f), any(sums).([]float32), any(seconds).([]float32), constant)
	}
	return len(sums)
}

func vectorCarry[T Float](totals []float64, sums []T) (done int) {
	if !hasAVX2 || len(totals) == 0 {
		return 0
	}
	if wide, ok := any(sums).([]float64); ok {
		carry64AVX2(totals, wide)
	} else {
		carry32AVX2(totals, any(sums).([]float32))
	}
	return len(totals)
}

func vectorArcs(squares, series []float64) (done int) {
	if !hasAVX2 || len(squares) == 0 {
		return 0
	}
	arcs64AVX2(squares, series)
	return len(squares)
}

func vectorMoments(sums, squares, centre, values []float64, pitch int) (done int) {
	if hasAVX2 && len(sums) > 0 {
		moments64AVX2(sums, squares, centre, values, pitch, len(values)/pitch)
		done = len(sums)
	}
	return done
}

func vectorLogs(values []float64, divisor float64) (done int) {
	if !hasAVX2 || len(values) == 0 {
		return 0
	}
	logs64AVX2(values, divisor)
	return len(values)
}

func vectorGaussians(values []float64, scale float64) (done int) {
	if !hasAVX2 || len(values) == 0 {
		return 0
	}
	gaussians64AVX2(values, scale)
	return len(values)
}
