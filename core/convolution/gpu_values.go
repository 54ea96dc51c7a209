package convolution

import (
	"cmp"

	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// These take the place of the host's passes around the engine when any array is in GPU memory.

// term is a convolution of the inputs, or of what stands for their numbers.
type term struct {
	signalAs, filterAs cuda.Recode
	// total, unless it is empty, is what the outputs are added to.
	total pipeline.Buffer
}

// addUp adds a tile's sections in order, as the host would. If the plan marks, it does so for the counts and the signs
// of the terms that are not finite, and writes only the outputs that have any.
func (j *gpuJob) addUp(by *workers, t tile, out array.Batch) error {
	totals, signs := j.buffers.totals, j.buffers.signs
	terms, sections := j.plan.marks.terms(totals, signs), j.plan.scheme.sections(j.plan.shape)
	share := j.share * j.plan.tiles.fraction(t) / float64(sections)
	err := by.launch(func(l *pipeline.Lane) error {
		if err := l.Fill(totals.On(l), 0); err != nil || signs.Size == 0 {
			return err
		}
		return l.Fill(signs.On(l), 0)
	})
	for i := 0; i < len(terms)*sections && err == nil; i++ {
		t.section = i % sections
		_, err = j.computeSection(by, t, step{term: terms[i/sections], out: out}, share)
	}
	if err != nil {
		return err
	}
	return by.launch(func(l *pipeline.Lane) error {
		whole := step{out: out, opens: true, closes: true}
		if !j.plan.marks.any() {
			return j.fold(l, whole, totals.On(l), 1)
		}
		return l.Launch(cuda.ConvolveMark{Counts: totals.On(l), Signs: signs.On(l), Rows: out.Rows, Out: j.sink(l, whole)},
			array.CeilDiv(out.Rows*out.Cols, cuda.ConvolutionValuesThreads), 1)
	})
}

// terms returns the convolutions that count the terms that are not finite and add up their signs, as placeNonFinite
// explains. Without any such values it is the convolution itself.
func (n nonFinite) terms(totals, signs pipeline.Buffer) (terms []term) {
	if !n.any() {
		return []term{{total: totals}}
	}
	if n.signal != 0 {
		terms = append(terms, term{cuda.RecodeNotFinite, cuda.RecodeOne, totals})
	}
	if n.filter != 0 {
		terms = append(terms, term{cuda.RecodeOne, cuda.RecodeNotFinite, totals})
	}
	if n.signal&sawInf != 0 {
		terms = append(terms, term{cuda.RecodeSignOfInf, cuda.RecodeSign, signs})
	}
	if n.filter&sawInf != 0 {
		terms = append(terms, term{cuda.RecodeSign, cuda.RecodeSignOfInf, signs})
	}
	return terms
}

// markOnGPU is placeNonFinite. It has a plan of its own: its sums are whole numbers, which any scheme gets right.
func markOnGPU(call *pipeline.Call, p problem, marks nonFinite) error {
	p.method, p.share = auto, 0
	s := p.shape()
	s.marks = marks
	return call.OnGPU(func(limits pipeline.Limits) pipeline.Plan {
		// These limits know nothing of the job's arrays.
		limits.Resident = p.signal.OnGPU() && p.out.OnGPU()
		return onGPU(s, limits, func(e engine) error { return e.run(p, &findings{}) })
	})
}

// measure is engine.measureOnGPU. An input that is not used in place goes through its buffer.
func (j *gpuJob) measure(integers array.Batch, isFilter bool) (all magnitudes, err error) {
	copied := j.buffers.signal
	if isFilter {
		copied = j.buffers.filter
	}
	err = j.exec.Each("measuring the integers, step", 1, func(l *pipeline.Lane, _ int) error {
		summary := j.buffers.summary.On(l)
		if err := l.Fill(summary, 0); err != nil {
			return err
		}
		for _, piece := range integers.Cut(cmp.Or(copied.Size, integers.DType.Bytes(mostResidentChunk))) {
			err := (&workers{lane: l}).upload(copied, piece)
			if err == nil {
				err = l.Launch(cuda.ConvolveMeasure{Integers: linesOf(l, piece, copied), Rows: piece.Rows, All: summary},
					array.CeilDiv(piece.Rows*piece.Cols, cuda.ConvolutionValuesMeasured), float64(integers.DType.Size()))
			}
			if err != nil {
				return err
			}
		}
		found, err := pipeline.ReceiveOne[cuda.Magnitudes](l, summary)
		all = magnitudes{found.Peak, found.Sum | -found.Overflowed}
		return err
	})
	return all, err
}
