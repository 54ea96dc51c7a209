package wavelet

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/array"
	"cuferry/core/bispectrum"
	"cuferry/core/pipeline"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// problemFor lays out a bispectrum whose arrays have no memory.
func problemFor(t require.TestingT, signals, samples int, f, g []float64, o Options) *problem {
	describe := func(shape ...int) array.View {
		v, err := array.Describe("x", array.Layout{Shape: shape})
		require.NoError(t, err)
		return v
	}
	second := describe(len(g))
	a := Arrays{X: describe(signals, samples), Frequencies: describe(len(f)), Frequencies2: &second}
	out, err := Bispectrum.Result(a, o)
	require.NoError(t, err)
	a.Out = out
	o, err = o.settled(samples)
	require.NoError(t, err)
	p := newProblem(Bispectrum, a, o)
	p.f, p.g, p.symmetric = f, g, &f[0] == &g[0]
	p.layOut()
	return p
}

func drawGrid(t *rapid.T, most int) []float64 {
	grid, linear := make([]float64, rapid.IntRange(1, most).Draw(t, "frequencies")), rapid.Bool().Draw(t, "linear")
	octaves := rapid.Float64Range(0, 14).Draw(t, "octaves")
	for i := range grid {
		place := float64(i*7919%len(grid)) / float64(len(grid))
		if grid[i] = 0.5 * math.Exp2(-octaves*place); linear {
			grid[i] = float64(1+i*7919%len(grid)) / 1024
		}
	}
	return grid
}

func drawProblem(t *rapid.T, mostFrequencies, mostSamples int) *problem {
	samples := rapid.IntRange(1, mostSamples).Draw(t, "samples")
	f := drawGrid(t, mostFrequencies)
	g := f
	if rapid.Bool().Draw(t, "two grids") {
		g = drawGrid(t, mostFrequencies)
	}
	return problemFor(t, rapid.IntRange(1, 5).Draw(t, "signals"), samples, f, g, Options{
		F0:        rapid.SampledFrom([]float64{1, 1, 0.01, 0.4, 6, 1e6}).Draw(t, "f0"),
		Wavelet:   rapid.SampledFrom([]string{"lognormal", "morlet"}).Draw(t, "wavelet"),
		Precision: rapid.SampledFrom([]string{"double", "single"}).Draw(t, "precision"),
		Pad:       rapid.SampledFrom([]int{0, samples, 3 * samples}).Draw(t, "pad"),
		Window:    rapid.IntRange(1, samples).Draw(t, "window"), Hop: rapid.IntRange(0, samples).Draw(t, "hop"),
		Output: rapid.SampledFrom([]bispectrum.Output{bispectrum.Stack, bispectrum.Bicoherence}).Draw(t, "output"),
	})
}

func drawSizes(t *rapid.T, p *problem) sizes {
	return p.sizesFor(p.signals, 1<<rapid.IntRange(18, 32).Draw(t, "room"), 1<<rapid.IntRange(16, 28).Draw(t, "usual"))
}

// frequenciesIn returns that of each slot that some groups fill.
func (p *problem) frequenciesIn(slots []float64, t *part, groups []rowGroup) {
	for _, g := range groups {
		for _, row := range t.rows[g.First:g.End()] {
			slots[row.Slot] = row.Centre / p.centre(&p.levels[g.level], 1)
		}
	}
}

func TestEachPairHasACellThatReadsItsThreeFrequencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, 70, 50_000)
		s := drawSizes(t, p)
		c, covered := p.counts(s), 0
		weights, table := make([]float64, p.mother.order), lagrangeTable[float64](p.mother.order, chebyshevPoint)
		memory := partMemory{index: make([]int32, indexPerCell*c.cells), order: make([]int32, c.cells)}
		for part := range p.parts(s, memory) {
			require.True(t, part.slots <= c.slots && len(part.cells) <= c.cells && len(part.rows) <= c.slots+c.cells &&
				len(part.tileSlots) <= tileSlotsPerCell*c.cells, "the tables must fit their buffers")
			read, slots := make([][3]float64, len(part.cells)), make([]float64, part.slots)
			p.frequenciesIn(slots, part, part.factors)
			for _, section := range part.sections {
				p.frequenciesIn(slots, part, section.rows)
				for index := section.interpolated.First; index < section.direct.End(); index++ {
					tile := part.tiles[index]
					require.True(t, tile.Cells <= tileCells && tile.Slots <= tileRows)
					at := func(row int32) float64 { return slots[part.tileSlots[tile.FirstSlot+row]] }
					for i, cell := range part.cells[tile.FirstCell:][:tile.Cells] {
						third := at(cell.Z)
						if index < section.interpolated.End() {
							lagrange(weights, table, cell.Position)
							third = 0
							for point, weight := range weights {
								third += weight * at(int32(point))
							}
						}
						read[int(tile.FirstCell)+i] = [3]float64{at(cell.X) * at(cell.Y), at(cell.X) + at(cell.Y), third}
					}
				}
			}
			for i, cell := range part.index {
				f, g := p.f[part.j.First+i/part.k.Count], p.g[part.k.First+i%part.k.Count]
				if covered++; part.mirrored {
					covered++
				}
				if (cell < 0) != (f+g > 0.5) {
					t.Fatalf("%v and %v have the cell %d", f, g, cell)
				}
				for k, want := range [3]float64{f * g, f + g, f + g} {
					if cell >= 0 && math.Abs(read[cell][k]/want-1) > 1e-14 {
						t.Fatalf("the cell of %v and %v reads %v", f, g, read[cell])
					}
				}
			}
		}
		require.Equal(t, len(p.f)*len(p.g), covered)
	})
}

func TestTheStretchesOfAWindowAreExactlyItsSamples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, 3, 20_000)
		s := drawSizes(t, p)
		c, signals := p.counts(s), upTo(s.signalsInRun)
		windows := upTo(p.windows).Piece(rapid.IntRange(0, (p.windows-1)/s.windows).Draw(t, "run"), s.windows)
		r := p.newRun(signals, windows, p.neighbours(s.windows))
		require.LessOrEqual(t, signals.Count*len(r.segments), c.segments)
		found := make([]span, signals.Count*len(r.segments))
		for b := range r.batches(p.block, s.items) {
			require.True(t, len(b.items) <= s.items && b.signals*len(b.stretches) <= c.stretches)
			require.Equal(t, found[b.firstSegment].Count > 0, b.resumes)
			for i := range b.signals * b.segmentsEach() {
				segment, bounds := &found[b.firstSegment+i], b.bounds[i%b.segmentsEach():]
				for _, some := range b.stretches[bounds[0]:bounds[1]] {
					item := b.items[i/b.segmentsEach()*b.itemsEach()+int(some.Item)]
					if segment.Count == 0 {
						segment.First = int(some.Start)
					}
					require.True(t, int(item.Block)*p.block+int(some.Offset) == segment.End() && int(some.Offset+some.Count) <= p.block &&
						int(item.Signal) == (b.firstSegment+i)/len(r.segments))
					segment.Count += int(some.Count)
				}
			}
		}
		for i, segment := range found {
			require.True(t, segment == r.segments[i%len(r.segments)])
		}
		for w, bounds := range r.bounds {
			start := (windows.First + w) * p.Hop
			require.True(t, found[bounds.First].First == start && found[bounds.End-1].End() == start+p.Window)
		}
	})
}

func TestAPlanFitsItsLimitOrIsTheSmallest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, 400, 1<<26)
		limits := pipeline.Limits{Memory: 1 << rapid.IntRange(20, 36).Draw(t, "memory"), Lanes: 8, GPUs: 1}
		if plan := p.planGPU(limits, p.shares(1)[0]); plan.Bytes() > limits.Memory {
			require.Equal(t, sizes{signals: 1, side: 1, thirds: mostOrder, items: 1, windows: 1, signalsInRun: 1}, plan.sizes)
		}
	})
}

// Where windows overlap that much, the last bits depend on where the runs end.
func TestSeveralGPUsEndTheirRunsWhereOneDoes(t *testing.T) {
	f := fiveOctaves()[:15]
	p := problemFor(t, 1, 400_000, f, f, Options{Window: 30_001, Hop: 1})
	require.Greater(t, p.overlap, p.mostOverlap())
	limits := pipeline.Limits{Memory: 16 * array.GiB, Lanes: 8, GPUs: 1}
	run, shares := p.planGPU(limits, p.shares(1)[0]).sizes.windows, p.shares(3)
	require.Len(t, shares, 3)
	for _, own := range shares {
		require.Zero(t, own.time.First%run)
		require.Equal(t, run, p.planGPU(limits, own).sizes.windows)
	}
}

func fiveOctaves() []float64 {
	f := make([]float64, 200)
	for i := range f {
		f[i] = 0.005 * math.Exp2(float64(i)/36)
	}
	return f
}

func TestAUsualJobTakesLittleOfALargeCard(t *testing.T) {
	f := fiveOctaves()
	for _, o := range []Options{{Window: 1000}, {Window: 5000}, {Window: 5000, Precision: "single"}} {
		p := problemFor(t, 1, 500_000, f, f, o)
		plan := p.planGPU(pipeline.Limits{Memory: 80 * array.GiB, Lanes: 16, GPUs: 1}, p.shares(1)[0])
		require.LessOrEqual(t, plan.Bytes(), 512*array.MiB)
		require.Equal(t, longestSide, plan.sizes.side)
	}
}

func TestMemoryDoesNotGrowWithCellsTimesSamples(t *testing.T) {
	f := fiveOctaves()
	const day = 100 * 24 * 3600
	for _, o := range []Options{{}, {Window: 5000}, {Window: 5000, Hop: 1}, {Window: day - 10, Hop: 1}} {
		p := problemFor(t, 1, day, f, f, o)
		plan := p.planGPU(pipeline.Limits{Memory: 64 * array.MiB, Lanes: 8, GPUs: 1}, p.shares(1)[0])
		require.LessOrEqual(t, plan.Bytes(), 64*array.MiB)
		require.GreaterOrEqual(t, plan.sizes.side, 32)
	}
}
