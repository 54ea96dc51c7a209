package wavelet

import (
	"cmp"
	"math"
	"slices"

	"cuferry/kernels/cuda"
)

// part is a rectangle of the grid of frequencies, as tables that the CPU and the kernels both follow. A transform's part has
// only j, rows and factors.
type part struct {
	j, k span
	// mirrored says that it also stands for the rectangle across the diagonal.
	mirrored bool
	rows     []cuda.WaveletRow
	// factors are the rows of the first two transforms, which keep their slots throughout.
	factors []rowGroup
	// The sections take turns with the slots after those.
	sections []section
	slots    int
	tiles    []cuda.WaveletTile
	// Each tile has a span of these. tileSlots gives the slot of each of its rows.
	cells     []cuda.WaveletCell
	tileSlots []int32
	// index gives the cell of each j and k, or -1 if their sum is above half the sample rate.
	index []int32
}

// rowGroup is a span of a part's rows that come from one level of one channel.
type rowGroup struct {
	span
	tileSource
}

type tileSource struct{ channel, level int }

// groups returns all those of a part.
func (t *part) groups() []rowGroup {
	all := slices.Clone(t.factors)
	for _, s := range t.sections {
		all = append(all, s.rows...)
	}
	return all
}

// sources returns the tiles that a part needs of each item.
func (t *part) sources() (all []tileSource) {
	for _, g := range t.groups() {
		if !slices.Contains(all, g.tileSource) {
			all = append(all, g.tileSource)
		}
	}
	return all
}

// section is some rows of the third transform, and the spans of tiles that read them.
type section struct {
	rows                 []rowGroup
	direct, interpolated span
}

// addRows gives some frequencies consecutive slots from the first on.
func (p *problem) addRows(to *part, channel, firstSlot int, frequencies []float64) (groups []rowGroup) {
	for index := range p.levels {
		first := len(to.rows)
		for i, f := range frequencies {
			if p.levelOf(f/p.SampleRate) == index {
				to.rows = append(to.rows, cuda.WaveletRow{Centre: p.centre(&p.levels[index], f/p.SampleRate), Slot: int32(firstSlot + i)})
			}
		}
		if count := len(to.rows) - first; count > 0 {
			groups = append(groups, rowGroup{span{First: first, Count: count}, tileSource{channel, index}})
		}
	}
	to.slots = max(to.slots, firstSlot+len(frequencies))
	return groups
}

func (p *problem) transformPart(j span) *part {
	t := &part{j: j}
	t.factors = p.addRows(t, 0, 0, p.f[j.First:j.End()])
	return t
}

// pair is the a-th lowest of a part's first frequencies and the b-th lowest of its second. Its third transform is in the slot
// z, or is interpolated from those from z on.
type pair struct {
	a, b, z       int16
	sum, position float64
}

// partBuilder takes the pairs in intervals of their sums, from the lowest.
type partBuilder struct {
	*problem
	*part
	// f and g are sorted, and fPlaces and gPlaces say where each came from.
	f, g             []float64
	fPlaces, gPlaces []int
	// diagonal says that f and g have the same rows, and that only pairs with a ≤ b are computed.
	diagonal bool
	// The slots of g and of the third transform start here.
	gSlot, zSlot int

	// The open section has at most room frequencies. slotOf has those that are sums.
	room        int
	thirds      []float64
	slotOf      map[float64]int
	directPairs []pair
	firstTile   int
	// seen has the sums of the interval at hand.
	seen map[float64]struct{}
}

func sorted(values []float64) (ordered []float64, places []int) {
	ordered, places = make([]float64, len(values)), make([]int, len(values))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	for i, place := range places {
		ordered[i] = values[place]
	}
	return ordered, places
}

// bispectrumPart makes a part whose sections have at most that many rows. Unless it has as few cells, that is at least the
// order of the interpolation.
func (p *problem) bispectrumPart(j, k span, thirds int) *part {
	t := &part{j: j, k: k, mirrored: p.symmetric && j != k, index: slices.Repeat([]int32{-1}, j.Count*k.Count)}
	b := partBuilder{problem: p, part: t, diagonal: p.symmetric && j == k, room: thirds}
	b.slotOf, b.seen = map[float64]int{}, map[float64]struct{}{}
	b.f, b.fPlaces = sorted(p.f[j.First:j.End()])
	b.g, b.gPlaces = sorted(p.g[k.First:k.End()])
	t.factors = p.addRows(t, p.channelOf[0], 0, b.f)
	next := make([]int, j.Count) // the first b that each a has left
	cells := len(t.index)
	if b.diagonal {
		cells = (cells + j.Count) / 2
		for a := range next {
			next[a] = a
		}
	} else {
		b.gSlot = t.slots
		t.factors = append(t.factors, p.addRows(t, p.channelOf[1], b.gSlot, b.g)...)
	}
	b.zSlot, t.cells = t.slots, make([]cuda.WaveletCell, 0, cells)
	for pairs, lowest := b.nextInterval(nil, next); len(pairs) > 0; pairs, lowest = b.nextInterval(pairs[:0], next) {
		if sums := b.distinctSums(pairs); sums > 0 {
			b.addDirect(pairs, sums)
		} else {
			b.addInterpolated(pairs, lowest)
		}
	}
	b.closeSection()
	return t
}

// nextInterval appends the pairs whose sums can share Chebyshev points with the lowest that is left.
func (b *partBuilder) nextInterval(pairs []pair, next []int) (_ []pair, lowest float64) {
	lowest = math.Inf(1)
	for a, first := range next {
		if first < len(b.g) && b.f[a]+b.g[first] < lowest {
			lowest = b.f[a] + b.g[first]
		}
	}
	highest := min(lowest*b.mother.intervalRatio(), b.SampleRate/2)
	for a := range next {
		for ; next[a] < len(b.g) && b.f[a]+b.g[next[a]] <= highest; next[a]++ {
			pairs = append(pairs, pair{a: int16(a), b: int16(next[a]), sum: b.f[a] + b.g[next[a]]})
		}
	}
	return pairs, lowest
}

// rowCost is what making a row takes, in the multiply-adds of interpolating one across frequency.
const rowCost = 800

// distinctSums counts them, or returns 0 if interpolating costs less than a row for each. Pairs count as in the whole
// rectangle, so that using the symmetry changes no bit.
func (b *partBuilder) distinctSums(pairs []pair) int {
	cells := len(pairs)
	for _, pair := range pairs {
		if b.diagonal && pair.a != pair.b {
			cells++
		}
	}
	most := b.mother.order + cells*2*b.mother.order/rowCost
	clear(b.seen)
	for _, pair := range pairs {
		if b.seen[pair.sum] = struct{}{}; len(b.seen) > most {
			return 0
		}
	}
	return len(b.seen)
}

func (b *partBuilder) addDirect(pairs []pair, sums int) {
	if cap(b.directPairs)-len(b.directPairs) < len(pairs) {
		b.directPairs = slices.Grow(b.directPairs, max(len(pairs), 3*len(b.directPairs)))
	}
	if len(b.thirds)+sums > b.room { // so that no sum is in two sections
		slices.SortStableFunc(pairs, func(p, q pair) int { return cmp.Compare(p.sum, q.sum) })
	}
	for _, pair := range pairs {
		slot, known := b.slotOf[pair.sum]
		if !known {
			slot = b.addThirds(pair.sum)
			b.slotOf[pair.sum] = slot
		}
		pair.z = int16(slot)
		b.directPairs = append(b.directPairs, pair)
	}
}

func (b *partBuilder) addInterpolated(pairs []pair, lowest float64) {
	radius := b.mother.radius
	centre, points := lowest/(1-radius), make([]float64, b.mother.order)
	for i := range points {
		points[i] = centre + centre*(radius*chebyshevPoint(i, len(points)))
	}
	slot := b.addThirds(points...)
	for i := range pairs {
		pairs[i].z, pairs[i].position = int16(slot), (pairs[i].sum-centre)/centre/radius
	}
	b.addTiles(pairs, len(points))
}

// addThirds returns the first slot of some rows of the third transform, in a new section if the open one has no room.
func (b *partBuilder) addThirds(frequencies ...float64) int {
	if len(b.thirds)+len(frequencies) > b.room {
		b.closeSection()
	}
	b.thirds = append(b.thirds, frequencies...)
	return b.zSlot + len(b.thirds) - len(frequencies)
}

func (b *partBuilder) closeSection() {
	s := section{rows: b.addRows(b.part, b.channelOf[2], b.zSlot, b.thirds)}
	s.interpolated = span{First: b.firstTile, Count: len(b.tiles) - b.firstTile}
	b.addTiles(b.directPairs, 0)
	s.direct = span{First: s.interpolated.End(), Count: len(b.tiles) - s.interpolated.End()}
	b.sections = append(b.sections, s)
	b.thirds, b.directPairs, b.firstTile = b.thirds[:0], b.directPairs[:0], len(b.tiles)
	clear(b.slotOf)
}
