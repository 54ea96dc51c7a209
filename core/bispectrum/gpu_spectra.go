package bispectrum

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/fft"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

const threads, scanned = cuda.BispectrumRecordsThreads, cuda.BispectrumSpectraScanned

// samplesIn describes a resident matrix for the kernels.
func samplesIn(m array.Matrix) cuda.BispectrumSamples {
	return cuda.BispectrumSamples{At: pipeline.Strided(m), DType: m.DType, Rows: m.Rows, Cols: m.Cols}
}

// resident returns a matrix itself if it is on the GPU, and otherwise queues a copy of it to a buffer.
func resident(l *pipeline.Lane, m array.Matrix, spare pipeline.Buffer) (array.Matrix, error) {
	if m.OnGPU() {
		return m, nil
	}
	return l.Dense(spare.On(l), m.DType, m.Rows, m.Cols), l.Upload(spare.On(l), m)
}

// areEqualOnGPU is areEqual where a signal is resident. Signals that differ mostly do so at once, so its pieces grow.
func areEqualOnGPU(call *pipeline.Call, signals [3]array.Matrix) (equal bool, err error) {
	const firstPiece, growth = 1 << 14, 64
	err = call.OnGPU(func(limits pipeline.Limits) pipeline.Plan {
		plan, most := pipeline.Plan{Lanes: 1}, signals[0].Cols
		var spares [3]pipeline.Buffer
		for i, signal := range signals {
			if !signal.OnGPU() {
				most = min(most, max(1, int(min(limits.Memory/4, pipeline.RoomyBuffer)/array.Float64.Size())))
				spares[i] = plan.AddShared(signal.DType.Bytes(most))
			}
		}
		differ := plan.AddShared(array.Uint32.Size())
		plan.Run = func(exec *pipeline.Executor) error {
			return exec.Each("comparing the signals, pass", 1, func(l *pipeline.Lane, _ int) error {
				err := l.Fill(differ.On(l), 0)
				equal = true
				for cols := (span{0, min(firstPiece, most)}); err == nil && equal && cols.count > 0; {
					equal, err = compare(l, signals, cols, spares, differ.On(l))
					cols = span{cols.end(), min(min(cols.count, most/growth+1)*growth, most, signals[0].Cols-cols.end())}
				}
				return err
			})
		}
		return plan
	})
	return equal, err
}

func compare(l *pipeline.Lane, signals [3]array.Matrix, cols span, spares [3]pipeline.Buffer, differ device.Buffer) (equal bool, err error) {
	for i, signal := range signals {
		signals[i], err = resident(l, signal.Block(0, cols.first, 1, cols.count), spares[i])
		if err == nil && i > 0 && !slices.Contains(signals[:i], signals[i]) {
			err = l.Launch(cuda.BispectrumCompare{A: samplesIn(signals[0]), B: samplesIn(signals[i]), Differ: differ},
				array.CeilDiv(cols.count, scanned), float64(min(cols.count, scanned)))
		}
		if err != nil {
			return false, err
		}
	}
	found, err := pipeline.ReceiveOne[uint32](l, differ)
	return found == 0, err
}

// prepare queues a GPU's tables, and finds the scales of resident signals.
func (j *gpuJob) prepare(l *pipeline.Lane) (err error) {
	for i, signal := range j.distinct() {
		if signal.OnGPU() && j.scaled(signal) && err == nil {
			j.scales[i], err = j.scaleOnGPU(l, j.used(signal))
		}
	}
	for _, t := range j.plan.transforms {
		if err == nil {
			err = t.Prepare(l)
		}
	}
	if err != nil || !j.Output.summed() {
		return err
	}
	return l.Upload(j.plan.starts.On(l), array.Raw(j.tiles.starts[:j.tiles.rows()]))
}

func (j *gpuJob) scaleOnGPU(l *pipeline.Lane, used array.Matrix) (float64, error) {
	to, count := j.plan.peak.On(l), used.Rows*used.Cols
	err := l.Fill(to, 0)
	if err == nil {
		err = l.Launch(cuda.BispectrumPeak{Samples: samplesIn(used), Peak: to}, array.CeilDiv(count, scanned), float64(min(count, scanned)))
	}
	if err != nil {
		return 0, err
	}
	peak, err := pipeline.ReceiveOne[float64](l, to)
	return scaleFor(peak), err
}

// fill queues the making of some windows' records, from a place in the buffer on.
func (j *gpuJob) fill(l *pipeline.Lane, windows span, place int) error {
	for _, c := range j.plan.channels {
		t, spectra := j.plan.transformOf(c), j.plan.spectra.On(l)
		for some := range windows.pieces(t.Rows) {
			r := gpuReader{j, l, t, j.signals[c.signal], j.scales[c.signal], some}
			if err := t.Stream(l, fft.Forward, spectra, j.plan.work.On(l), r.read); err != nil {
				return err
			}
			for _, b := range c.bands {
				err := l.Launch(cuda.BispectrumPlace{
					Spectra: spectra, Rows: some.count, Nfft: j.NFFT, Lowest: c.First, Bins: c.Bins, Centred: j.zeroesBin0(),
					Bin: wrapped(b.first, j.NFFT), At: b.at, Count: b.count, Records: j.recordsFrom(l, place+some.first-windows.first),
				}, array.CeilDiv(some.count*b.count, threads), 1)
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// gpuReader gives a transform the samples of some windows.
type gpuReader struct {
	*gpuJob
	lane      *pipeline.Lane
	transform *fft.GPU
	signal    array.Matrix
	scale     float64
	some      span
}

func (r gpuReader) read(left, count int) (samples array.Matrix, err error) {
	l, cols, whole := r.lane, span{left, count}, count == r.NFFT
	if r.RemoveMean && left == 0 && !whole {
		for part := range (span{0, r.NFFT}).pieces(summedCols(r.transform)) {
			if samples, err = r.fetch(part); err == nil {
				err = r.addToMeans(samples, part)
			}
			if err != nil {
				return samples, err
			}
		}
	}
	if samples, err = r.fetch(cols); err == nil && r.RemoveMean && whole {
		err = r.addToMeans(samples, cols)
	}
	if err != nil || !r.changes(r.signal) {
		return samples, err
	}
	taper, err := r.weights(cols)
	if err != nil {
		return samples, err
	}
	to := r.plan.windows.On(l)
	return l.Dense(to, array.Float64, samples.Rows, count), l.Launch(cuda.BispectrumWindow{
		Samples: samplesIn(samples), Scale: r.scale, Means: r.plan.means.On(l), Taper: samplesIn(taper), To: to,
	}, array.CeilDiv(samples.Rows*count, threads), 1)
}

// fetch returns some columns of the windows on the GPU. Samples that they share cross the bus once.
func (r gpuReader) fetch(cols span) (array.Matrix, error) {
	samples, err := resident(r.lane, r.once(r.samplesOf(r.signal, r.some, cols)), r.plan.samples)
	if samples.Rows < r.some.count {
		samples = r.samplesOf(samples, span{0, r.some.count}, span{0, cols.count})
	}
	return samples, err
}

func (r gpuReader) addToMeans(samples array.Matrix, cols span) error {
	l, segments, opens := r.lane, array.CeilDiv(cols.count, segment), cols.first == 0
	sums, means := r.plan.segments.On(l), r.plan.means.On(l)
	err := l.Launch(cuda.BispectrumSegments{
		Samples: samplesIn(samples), Scale: r.scale, Opens: opens, Segments: segments, Means: means, Sums: sums,
	}, array.CeilDiv(samples.Rows*segments, cuda.BispectrumSpectraWarps), float64(threads+min(cols.count, segment)))
	if err != nil {
		return err
	}
	return l.Launch(cuda.BispectrumCentre{Sums: sums, Rows: samples.Rows, Segments: segments, Opens: opens, Nfft: r.NFFT, Means: means},
		array.CeilDiv(samples.Rows, threads), float64(segments))
}

// weights returns some columns of the taper on the GPU, or an empty matrix if there is none.
func (r gpuReader) weights(cols span) (array.Matrix, error) {
	l, a := r.lane, r.cosines()
	switch {
	case !r.tapered():
		return array.Matrix{}, nil
	case a == nil:
		return resident(l, r.taper.Block(0, cols.first, 1, cols.count), r.plan.weights)
	}
	to := r.plan.weights.On(l)
	return l.Dense(to, array.Float64, 1, cols.count), l.Launch(cuda.BispectrumTaper{
		Constant: a[0], Once: a[1], Twice: a[2], Nfft: r.NFFT, Left: cols.first, Count: cols.count, Weights: to,
	}, array.CeilDiv(cols.count, threads), 1)
}
