package convolution

import (
	"math"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

// engine convolves on one device, taking NaN and Inf for zero. Its problems all have the shape it was made for, but
// with several sections their out has a set of rows for each, of unrounded sums that start as zero.
type engine struct {
	call   *pipeline.Call
	scheme scheme
	chunks int
	run    func(p problem, found *findings) error
}

func (e engine) solve(p problem) error {
	e.call.Begin(e.scheme.name(p.shape()), e.chunks, 1)
	if isInteger(p.out.DType) {
		return e.solveIntegers(p)
	}
	var found findings
	if err := e.convolve(p, &found); err != nil {
		return err
	}
	// The magnitudes are known only now. Extreme ones are too rare to read everything beforehand for their sake.
	if e.scheme.length > 0 {
		p.signal.exponent, p.filter.exponent = safeExponents(found.signal.peak.Load(), found.filter.peak.Load())
		if p.signal.exponent != 0 || p.filter.exponent != 0 {
			e.call.Begin(e.scheme.name(p.shape())+", scaled", e.chunks, 1)
			if err := e.convolve(p, &found); err != nil {
				return err
			}
		}
	}
	return placeNonFinite(e.call, p, found.signal.flags.Load(), found.filter.flags.Load())
}

// safeExponents returns the powers of two that keep transforms of values with these peaks clear of overflow and
// underflow: none, unless they are extreme.
func safeExponents(signalPeak, filterPeak uint32) (signal, filter int) {
	const (
		safe = 900 // leaves room for three transforms' growth, of up to 2^28 each
		// high is where the signal's peak is put: near the top, so that its quieter stretches lose nothing.
		high = 800
		most = 1000 // so that a scale is itself a normal number
	)
	exponent := func(peak uint32) int {
		if peak == 0 {
			return 0
		}
		return int(peak>>20) - 1023
	}
	a, b := exponent(signalPeak), exponent(filterPeak)
	if max(a, b, a+b) <= safe && min(a, b, a+b) >= -safe {
		return 0, 0
	}
	return min(high-a, most), min(max(-b, -most), most)
}

// factors returns what turns the values of an inverse transform into outputs. It is two numbers if one would be
// out of range.
func (p problem) factors(c scheme) (first, second float64) {
	exponent := -p.signal.exponent - p.filter.exponent - c.levels()
	if exponent == -c.levels() {
		return 1, math.Ldexp(1, exponent)
	}
	return math.Ldexp(1, exponent/2), math.Ldexp(1, exponent-exponent/2)
}

// convolve runs the engine, and adds up the sections if there are several.
func (e engine) convolve(p problem, found *findings) error {
	s := p.shape()
	sections := e.scheme.sections(s)
	if sections == 1 {
		return e.run(p, found)
	}
	sums, scratch, err := borrow(e.call, s.wide(), sections*s.rows, s.outputs)
	if err != nil {
		return err
	}
	defer scratch.Release()
	clear(unsafe.Slice((*byte)(sums.Base), sums.Bytes()))
	out := p.out
	p.out = sums
	if err := e.run(p, found); err != nil {
		return err
	}
	all := operand{Matrix: sums}
	return eachPiece(e.call, out, sections, func(row, first, length int) {
		var totalMemory, termMemory [2 * pieceLength]float64
		total, term := planesIn(totalMemory[:], length, s.planes()), planesIn(termMemory[:], length, s.planes())
		for section := range sections {
			all.convert(term, section*s.rows+row, first)
			for i, v := range termMemory[:s.planes()*length] {
				totalMemory[i] += v
			}
		}
		store(out, row, first, total, 1)
	})
}

// borrow returns a dense matrix that holds anything, and the scratch to release when it has served.
func borrow(call *pipeline.Call, dtype array.DType, rows, cols int) (array.Matrix, pipeline.Scratch, error) {
	scratch, err := call.Scratch(dtype.Bytes(rows * cols))
	return array.Dense(scratch.Base, dtype, rows, cols), scratch, err
}

// pieceLength is the most values in a piece: few enough to lie on the stack.
const pieceLength = 512

// eachPiece visits every row of a matrix in pieces, on all threads, at about that many nanoseconds a value.
func eachPiece(call *pipeline.Call, m array.Matrix, nanoseconds int, visit func(row, first, length int)) error {
	const chunkValues = 1 << 16
	cols := min(m.Cols, chunkValues)
	tiles := tiling{sections: 1, rows: m.Rows, cols: m.Cols, tileRows: chunkValues / cols, tileCols: cols}
	work := pipeline.Work{Chunks: tiles.count(), Seconds: 1e-9 * float64(nanoseconds) * float64(m.Rows*m.Cols)}
	return call.Parallel(work, func(_ *pipeline.Worker, chunk int) error {
		t := tiles.at(chunk)
		for row := t.top; row < t.top+t.rows; row++ {
			for done := 0; done < t.cols; done += pieceLength {
				visit(row, t.left+done, min(pieceLength, t.cols-done))
			}
		}
		return nil
	})
}
