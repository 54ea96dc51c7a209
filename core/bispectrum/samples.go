package bispectrum

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/fft"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/taps"
	"cuferry/kernels/cuda"
)

// A window is summed in segments, each by interleaved sums, so that a GPU's warp can keep the same order.
const segment, interleaved = cuda.BispectrumSpectraSegment, cuda.BispectrumSpectraWarp

// load converts a row's values from an offset on, and scales them.
func load(to []float64, from array.Matrix, offset int, scale float64) {
	if from.Load(to, 0, offset); scale != 1 {
		taps.Scale(to, to, scale)
	}
}

// areEqual reports whether the three signals have the same values, wherever they lie.
func areEqual(call *pipeline.Call, signals [3]array.Matrix) (bool, error) {
	if slices.ContainsFunc(signals[:], array.Matrix.OnGPU) {
		return areEqualOnGPU(call, signals)
	}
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

// sumAbove returns Σ (v - pivot) over a segment.
func sumAbove(values []float64, pivot float64) float64 {
	var sums [interleaved]float64
	for i, v := range values {
		sums[uint(i)%interleaved] += v - pivot
	}
	for half := interleaved / 2; half > 0; half /= 2 {
		for i := range half {
			sums[i] += sums[i+half]
		}
	}
	return sums[0]
}

// cosines returns the terms of a named taper, or nil. A named taper of one sample is 1, as in SciPy and MATLAB.
func (o Options) cosines() *[3]float64 {
	if o.NFFT == 1 {
		return nil
	}
	return cosineTapers[o.Taper]
}

func (p *problem) tapered() bool { return p.taper.Cols > 0 || p.cosines() != nil }

// zeroesBin0 reports whether bin 0 holds only rounding noise, which must not get a bicoherence.
func (p *problem) zeroesBin0() bool { return p.RemoveMean && !p.tapered() }

// makeTaper returns the taper's values, or nil if there is none.
func (p *problem) makeTaper(m *pipeline.Arena) ([]float64, error) {
	if !p.tapered() {
		return nil, nil
	}
	taper, err := pipeline.Allocate[float64](m, p.NFFT)
	if err != nil {
		return nil, err
	}
	a := p.cosines()
	return taper, m.Call.ParallelSpans(p.NFFT, 60e-9, func(first, end int) {
		if a == nil {
			p.taper.Load(taper[first:end], 0, first)
			return
		}
		for t := first; t < end; t++ {
			if taper[t] = a[0] + float64(a[1]*real(fft.Turn(2, t, p.NFFT))); a[2] != 0 {
				taper[t] += float64(a[2] * real(fft.Turn(4, t, p.NFFT)))
			}
		}
	})
}

// scaled reports whether a signal is multiplied by a power of two. The bicoherence does not depend on it, and holds
// fourth powers; float64 has room for those of any other type, but not for its own.
func (p *problem) scaled(signal array.Matrix) bool {
	return p.Output == Bicoherence && signal.DType == array.Float64
}

// scaleFor returns that power of two for a signal's largest magnitude.
func scaleFor(peak float64) float64 {
	_, exponent := math.Frexp(peak)
	return math.Ldexp(1, -max(exponent, -1022))
}

// samplesOf returns some columns of some windows, as rows of a signal that may overlap.
func (p *problem) samplesOf(signal array.Matrix, windows, cols span) array.Matrix {
	samples := signal.Block(0, windows.first*p.Hop+cols.first, 1, cols.count)
	if samples.Rows = windows.count; windows.count > 1 {
		samples.RowStride = array.Bytes(p.Hop) * signal.ColStride
	}
	return samples
}

// once returns the same samples without those that rows repeat.
func (p *problem) once(samples array.Matrix) array.Matrix {
	if p.Hop <= samples.Cols {
		samples.Rows, samples.Cols = 1, (samples.Rows-1)*p.Hop+samples.Cols
	}
	return samples
}

// used returns the samples of a signal that lie in any window.
func (p *problem) used(signal array.Matrix) array.Matrix {
	return p.once(p.samplesOf(signal, span{0, p.windows}, span{0, p.NFFT}))
}

// scaleOf returns the factor for a signal in host memory.
func (p *problem) scaleOf(call *pipeline.Call, signal array.Matrix) (float64, error) {
	if !p.scaled(signal) {
		return 1, nil
	}
	used := p.used(signal)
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
	return scaleFor(peak), err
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
