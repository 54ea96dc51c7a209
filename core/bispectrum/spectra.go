package bispectrum

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/fft"
)

// spectra turns windows into records. Any number of threads may use it at once.
type spectra struct {
	*problem
	call        *pipeline.Call
	memory      pipeline.Arena
	taperValues []float64
	channels    []channel
	// scratch is the values that each thread needs to work in.
	scratch int
}

// channel is one transform of one signal, and the bands that it fills.
type channel struct {
	signal    array.Matrix
	scale     float64
	transform transform
	slots     []slot
	// zero is where the transform has a bin that removing the mean makes 0, or is negative.
	zero int
}

// slot takes a bin from a transform to a record. Only bins up to n/2 are read, so the others are their exact
// conjugates.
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
	// One transform serves all bands of one signal, unless the bins between them might be more than it can hold.
	step := 1
	if p.auto && (hasPlainFFT(p.NFFT) || p.NFFT <= fft.MaxLength/2) {
		step = len(p.record.bands)
	}
	for i := 0; i < len(p.record.bands); i += step {
		if err := s.addChannel(p.record.bands[i : i+step]); err != nil {
			return err
		}
	}
	return use(s)
}

func (s *spectra) addChannel(bands []band) (err error) {
	n := s.NFFT
	eachBin := func(visit func(to, bin int)) {
		for _, b := range bands {
			for i := range b.count {
				visit(b.at+i, wrapped(b.first+i, n))
			}
		}
	}
	lowest, highest, count := n, 0, 0
	eachBin(func(_, bin int) {
		lowest, highest, count = min(lowest, folded(bin, n)), max(highest, folded(bin, n)), count+1
	})

	c := channel{signal: s.signals[bands[0].signal], zero: -1}
	if hasPlainFFT(n) {
		c.transform = plainFFT{fft.For(n, fft.Cyclic), n}
	} else if c.transform, err = newChirpZ(&s.memory, n, span{lowest, highest - lowest + 1}); err != nil {
		return err
	}
	if c.scale, err = s.scaleOf(s.call, c.signal); err != nil {
		return err
	}
	if c.slots, err = pipeline.Allocate[slot](&s.memory, count); err != nil {
		return err
	}
	c.slots = c.slots[:0]
	eachBin(func(to, bin int) {
		sign := math.Copysign(1, float64(n-2*bin))
		if bin == 0 || 2*bin == n {
			sign = 0
		}
		c.slots = append(c.slots, slot{int32(to), int32(c.transform.position(folded(bin, n))), sign})
	})
	if s.RemoveMean && s.taperValues == nil && lowest == 0 {
		c.zero = c.transform.position(0)
	}
	s.channels, s.scratch = append(s.channels, c), max(s.scratch, array.RoundUp(c.transform.scratch(), 8))
	return nil
}

// fill writes the records of some windows.
func (s *spectra) fill(records []float64, windows span, work []float64, stopped func() error) error {
	for i := range s.channels {
		c := &s.channels[i]
		r := reader{channel: c, taper: s.taperValues, centred: s.RemoveMean, stopped: stopped}
		read := r.read
		for w := range windows.count {
			if err := r.moveTo(span{(windows.first + w) * s.Hop, s.NFFT}, work); err != nil {
				return err
			}
			re, im, err := c.transform.apply(work, read)
			if err != nil {
				return err
			}
			if c.zero >= 0 {
				re[c.zero] *= 0 // rounding noise would have a bicoherence; a NaN stays
			}
			s.place(records[w*s.record.pitch():], c.slots, re, im)
		}
	}
	return nil
}

func (s *spectra) place(record []float64, slots []slot, re, im []float64) {
	if s.Output == Magnitude {
		for _, t := range slots {
			record[t.to] = math.Hypot(re[t.from], t.sign*im[t.from])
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
			powers[t.to] = record[t.to]*record[t.to] + imaginary[t.to]*imaginary[t.to]
		}
	}
}

// fillInParallel is fill on all threads.
func (s *spectra) fillInParallel(records []float64, windows span) error {
	const chunkSeconds = 30e-6
	each := max(1, int(chunkSeconds/s.spectraSeconds()))
	work := pipeline.Work{
		Chunks: array.CeilDiv(windows.count, each), Seconds: float64(windows.count) * s.spectraSeconds(),
		Scratch: array.Float64.Bytes(s.scratch),
	}
	return s.call.Parallel(work, func(w *pipeline.Worker, chunk int) error {
		some := windows.piece(chunk, each)
		defer s.call.Advance(float64(some.count) * s.spectraSeconds())
		return s.fill(records[chunk*each*s.record.pitch():], some, floatsOf(w, s.scratch), w.Stopped)
	})
}

// reader gives a transform the samples of one window after another.
type reader struct {
	*channel
	taper   []float64
	centred bool
	stopped func() error

	start int
	// The mean is the first sample plus the rest. Taking them off in turn loses nothing to a large offset.
	pivot, rest float64
}

func (r *reader) moveTo(window span, work []float64) error {
	if r.start = window.first; !r.centred {
		return nil
	}
	load(work[:1], r.signal, r.start, r.scale)
	r.pivot, r.rest = work[0], 0
	for block := range window.pieces(len(work)) {
		if err := r.stopped(); err != nil {
			return err
		}
		load(work[:block.count], r.signal, block.first, r.scale)
		r.rest += sumAbove(work[:block.count], r.pivot)
	}
	r.rest /= float64(window.count)
	return nil
}

func (r *reader) read(to []float64, offset int) error {
	load(to, r.signal, r.start+offset, r.scale)
	if r.centred {
		for i, v := range to {
			to[i] = v - r.pivot - r.rest
		}
	}
	if r.taper != nil {
		for i, weight := range r.taper[offset:][:len(to)] {
			to[i] *= weight
		}
	}
	return r.stopped()
}
