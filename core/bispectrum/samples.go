package bispectrum

import (
	"math"
	"sync"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/taps"
)

// load converts a row's values from an offset on, and scales them.
func load(to []float64, from array.Matrix, offset int, scale float64) {
	if from.Load(to, 0, offset); scale != 1 {
		taps.Scale(to, to, scale)
	}
}

// areEqual reports whether the three signals have the same values, wherever they lie.
func areEqual(call *pipeline.Call, signals [3]array.Matrix) (bool, error) {
	const batch = 512
	var first, other [batch]float64
	for piece := range (span{0, signals[0].Cols}).pieces(batch) {
		signals[0].Load(first[:piece.count], 0, piece.first)
		for _, signal := range signals[1:] {
			signal.Load(other[:piece.count], 0, piece.first)
			for i, v := range other[:piece.count] {
				if math.Float64bits(v) != math.Float64bits(first[i]) {
					return false, nil
				}
			}
		}
		if err := call.Stopped(); err != nil {
			return false, err
		}
	}
	return true, nil
}

// sumAbove returns Σ (v - pivot), added by halves so that the error grows only with the logarithm of the length.
func sumAbove(values []float64, pivot float64) (sum float64) {
	if half := len(values) / 2; half >= 16 {
		return sumAbove(values[:half], pivot) + sumAbove(values[half:], pivot)
	}
	for _, v := range values {
		sum += v - pivot
	}
	return sum
}

// makeTaper returns the taper's values, or nil if there is none.
func (p *problem) makeTaper(m *pipeline.Arena) ([]float64, error) {
	terms := cosineTapers[p.Taper]
	if p.taper.Cols == 0 && (terms == nil || p.NFFT == 1) { // a named taper of one sample is 1, as in SciPy and MATLAB
		return nil, nil
	}
	taper, err := pipeline.Allocate[float64](m, p.NFFT)
	if err != nil {
		return nil, err
	}
	return taper, tabulate(m.Call, p.NFFT, func(t int) {
		if taper[t] = 0; terms == nil {
			load(taper[t:t+1], p.taper, t, 1)
		}
		for i, a := range terms {
			taper[t] += a * real(turn(2*i, t, p.NFFT))
		}
	})
}

// scaleOf returns a power of two by which to multiply a signal. The bicoherence does not depend on it, and holds
// fourth powers; float64 has room for those of any other type, but not for its own.
func (p *problem) scaleOf(call *pipeline.Call, signal array.Matrix) (float64, error) {
	if p.Output != Bicoherence || signal.DType != array.Float64 {
		return 1, nil
	}
	used := signal.Block(0, 0, 1, (p.windows-1)*p.Hop+p.NFFT)
	if p.Hop > p.NFFT && p.windows > 1 {
		used.Rows, used.Cols, used.RowStride = p.windows, p.NFFT, array.Bytes(p.Hop)*signal.ColStride
	}
	var mu sync.Mutex
	var peak float64
	pieces := used.Cut(smallChunk)
	work := pipeline.Work{Chunks: pieces.Count, Seconds: float64(used.Rows*used.Cols) * 1e-9}
	err := call.Parallel(work, func(_ *pipeline.Worker, chunk int) error {
		piece, _ := pieces.At(chunk)
		largest := largestIn(piece)
		mu.Lock()
		defer mu.Unlock()
		peak = max(peak, largest)
		return nil
	})
	_, exponent := math.Frexp(peak)
	return math.Ldexp(1, -max(exponent, -1022)), err
}

// largestIn returns the largest magnitude among float64 values, NaN aside.
func largestIn(values array.Matrix) (largest float64) {
	for row := range values.Rows {
		start := values.At(row, 0)
		for col := range array.Bytes(values.Cols) {
			if v := math.Abs(*(*float64)(unsafe.Add(start, col*values.ColStride))); v > largest {
				largest = v
			}
		}
	}
	return largest
}
