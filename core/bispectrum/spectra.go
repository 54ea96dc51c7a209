package bispectrum

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/fft"
	"cuferry/core/pipeline"
)

// spectra turns windows into records on the CPU. Any number of threads may use it at once.
type spectra struct {
	*problem
	call        *pipeline.Call
	memory      pipeline.Arena
	taperValues []float64
	transforms  []transform
	// scratch is the values that each thread needs to work in.
	scratch int
}

// transform is a channel with its tables.
type transform struct {
	*fft.CPU[float64]
	signal array.Matrix
	scale  float64
	slots  []slot
}

// slot takes a bin from a transform to a record.
type slot struct {
	to, from int32
	sign     float64 // for the imaginary part; 0 if the bin is its own conjugate
}

// withSpectra prepares the tables, and keeps them and all else that is borrowed until use returns.
func (p *problem) withSpectra(call *pipeline.Call, use func(*spectra) error) (err error) {
	s := &spectra{problem: p, call: call, memory: pipeline.Arena{Call: call}}
	defer s.memory.Release()
	if s.taperValues, err = p.makeTaper(&s.memory); err != nil {
		return err
	}
	for _, c := range p.channels {
		if err := s.addTransform(c); err != nil {
			return err
		}
	}
	return use(s)
}

func (s *spectra) addTransform(c channel) (err error) {
	t, n := transform{signal: s.signals[c.signal]}, s.NFFT
	if t.CPU, err = fft.NewCPU[float64](c.Plan, &s.memory); err != nil {
		return err
	}
	if t.scale, err = s.scaleOf(s.call, t.signal); err != nil {
		return err
	}
	last := c.bands[len(c.bands)-1]
	if t.slots, err = pipeline.Allocate[slot](&s.memory, last.at+last.count-c.bands[0].at); err != nil {
		return err
	}
	t.slots = t.slots[:0]
	for _, b := range c.bands {
		for i := range b.count {
			bin := wrapped(b.first+i, n)
			sign := math.Copysign(1, float64(n-2*bin))
			if bin == 0 || 2*bin == n {
				sign = 0
			}
			t.slots = append(t.slots, slot{int32(b.at + i), int32(t.Position(folded(bin, n))), sign})
		}
	}
	s.transforms, s.scratch = append(s.transforms, t), max(s.scratch, array.RoundUp(t.Scratch(), 8))
	return nil
}

// fill writes the records of some windows.
func (s *spectra) fill(records []float64, windows span, work []float64, stopped func() error) error {
	for i := range s.transforms {
		t := &s.transforms[i]
		r := reader{transform: t, taper: s.taperValues, centred: s.RemoveMean}
		read, zeroes := r.read, t.First == 0 && s.zeroesBin0()
		for w := range windows.count {
			if err := r.moveTo((windows.first+w)*s.Hop, work, stopped); err != nil {
				return err
			}
			re, im, err := t.Row(work, read, stopped)
			if err != nil {
				return err
			}
			if zeroes {
				re[t.Position(0)] *= 0 // a NaN stays
			}
			s.place(records[w*s.record.pitch():], t.slots, re, im)
		}
	}
	return nil
}

// power is a squared magnitude. The conversions keep Go from fusing what the kernels do not.
func power(re, im float64) float64 { return float64(re*re) + float64(im*im) }

// magnitude is math.Hypot by steps that the kernels can follow.
func magnitude(re, im float64) float64 {
	square, scale := power(re, im), 0x1p600
	if square > 0x1p-900 && square < 0x1p900 {
		return math.Sqrt(square)
	}
	if square > 1 {
		scale = 0x1p-600
	}
	return math.Sqrt(power(re*scale, im*scale)) / scale
}

func (s *spectra) place(record []float64, slots []slot, re, im []float64) {
	if s.Output == Magnitude {
		for _, t := range slots {
			record[t.to] = magnitude(re[t.from], t.sign*im[t.from])
		}
		return
	}
	imaginary := record[s.record.width:]
	for _, t := range slots {
		record[t.to], imaginary[t.to] = re[t.from], t.sign*im[t.from]
	}
	if s.Output == Bicoherence {
		powers := record[2*s.record.width:]
		for _, t := range slots {
			powers[t.to] = power(record[t.to], imaginary[t.to])
		}
	}
}

// fillInParallel is fill on all threads.
func (s *spectra) fillInParallel(records []float64, windows span) error {
	const chunkSeconds = 30e-6
	each := max(1, int(chunkSeconds/s.spectraSeconds))
	work := pipeline.Work{
		Chunks: array.CeilDiv(windows.count, each), Seconds: float64(windows.count) * s.spectraSeconds,
		Scratch: array.Float64.Bytes(s.scratch),
	}
	return s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		some := windows.piece(chunk, each)
		defer s.call.Advance(float64(some.count) * s.spectraSeconds)
		return s.fill(records[chunk*each*s.record.pitch():], some, floatsOf(w, s.scratch), w.Stopped)
	})
}

// reader gives a transform the samples of one window after another.
type reader struct {
	*transform
	taper   []float64
	centred bool

	start int
	// The mean is the first sample plus the rest. Taking them off in turn loses nothing to a large offset.
	pivot, rest float64
}

func (r *reader) moveTo(start int, work []float64, stopped func() error) error {
	const segmentsUnasked = 64
	if r.start = start; !r.centred {
		return nil
	}
	var sum, excess float64
	for first := 0; first < r.N; first += segment {
		samples := work[:min(segment, r.N-first)]
		if load(samples, r.signal, start+first, r.scale); first == 0 {
			r.pivot = samples[0]
		} else if first%(segmentsUnasked*segment) == 0 && stopped() != nil {
			return stopped()
		}
		fft.Add(&sum, &excess, sumAbove(samples, r.pivot))
	}
	r.rest = sum / float64(r.N)
	return nil
}

func (r *reader) read(re, im []float64, offset int) {
	load(re, r.signal, r.start+offset, r.scale)
	if r.centred {
		for i, v := range re {
			re[i] = v - r.pivot - r.rest
		}
	}
	if r.taper != nil {
		for i, weight := range r.taper[offset:][:len(re)] {
			re[i] *= weight
		}
	}
	clear(im)
}
