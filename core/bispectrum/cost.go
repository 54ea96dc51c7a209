package bispectrum

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/kernels/cpu/triples"
)

// method names the way of the transforms, and what forms the products, for the report.
func (s shape) method(channels []channel, products string) string {
	if channels[0].Chirp {
		return s.Output.String() + ", chirp-z, " + products
	}
	return s.Output.String() + ", FFT, " + products
}

func (s shape) estimateSpectra() float64 {
	const perValue, perWindow = 2e-9, 150e-9 // to load a sample or place a bin; to start
	seconds := perValue * float64(s.record.width)
	for _, c := range s.channels {
		seconds += perWindow + c.CPUSeconds() + perValue*float64(s.NFFT)
	}
	return seconds
}

// productSeconds returns what one window's products take on one core.
func (s shape) productSeconds() float64 {
	// Beside a product that is summed in a register, one that is stored and copied out takes three times as long.
	effort := [...]float64{Stack: 3, Magnitude: 1.5, Mean: 1, Bicoherence: 2}[s.Output]
	return effort * s.products() / triples.Best().Speed
}

// finishSeconds returns what turning the totals into the result takes on one core.
func (s shape) finishSeconds() float64 { return 15e-9 * float64(s.Bins*s.Bins) }

// seconds returns what all windows take on one core. It is also the measure of progress.
func (s shape) seconds() float64 { return float64(s.windows) * (s.spectraSeconds + s.productSeconds()) }

// share returns the part of seconds that is some rows of a stack.
func (s shape) share(rows int) float64 {
	return s.seconds() * float64(rows) / float64(s.windows*s.Bins)
}

// staged returns the bytes of samples that cross the bus for some windows.
func (p *problem) staged(channels []channel, windows int) (bytes float64) {
	for _, c := range channels {
		if signal := p.signals[c.signal]; !signal.OnGPU() {
			bytes += float64(p.once(p.samplesOf(signal, span{0, windows}, span{0, p.NFFT})).Bytes())
		}
	}
	return bytes
}

func (p *problem) cost() device.Cost {
	const perProduct, perValue = 10, 20 // instructions, and those that writing and reading a record's value delay
	instructions := perProduct*p.products() + perValue*float64(p.record.pitch())
	for _, c := range p.channels {
		instructions += c.GPUInstructions()
	}
	cost := device.Cost{
		CPUSeconds: p.seconds(), GPUInstructions: float64(p.windows) * instructions, Float64: true,
		Moved: p.out.Bytes(), Staged: p.staged(p.channels, p.windows),
	}
	if p.Output.summed() {
		cost.CPUSeconds += p.finishSeconds()
		cost.Waits = array.CeilDiv(p.windows, p.gpuBatch(largeBatch)) - 1
	}
	return cost
}
