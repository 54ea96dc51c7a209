package neighbors

import (
	"math/bits"

	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

// sureSeconds is roughly what it takes to see whether one pair is surely within the radius.
const sureSeconds = 1.5e-9

// sureCounts counts the pairs that the products place surely within the radius, so that they need not be measured.
// cpu_packing.go has the proof. It has no memory unless the search may use it.
type sureCounts struct {
	gain  float64
	needs []float64 // of each query
	// counts are those of the current piece, and sums those of its current strip.
	counts []int
	sums   []float32
}

func (s *sureCounts) layOut(memory *scratch, queries, points int) {
	s.needs, s.counts = takeSlice[float64](memory, queries), takeSlice[int](memory, queries)
	s.sums = takeSlice[float32](memory, points*pairs.MostQueries)
}

func (p *productBlock[T]) setSureNeeds() {
	p.sure.gain = p.frame.sureGain(p.slack)
	for query := range min(p.block.rows, len(p.sure.needs)) {
		p.sure.needs[query] = p.frame.sureNeed(p.queryStarts[query], selection.DistanceOf[T](p.thresholds[query]), p.sure.gain)
	}
}

// sureSums starts a piece. It returns where the kernel is to store its sums, or nil if every pair that passes must be measured.
func (p *productBlock[T]) sureSums() []float32 {
	if clear(p.sure.counts); p.block.found.listing || p.isCentred() {
		return nil
	}
	return p.sure.sums
}

// takeSure counts the sure pairs among the hits of a strip, and removes them. The strip has width queries from first on. A
// query's own point, for which point - query is self, is left among the hits.
func (p *productBlock[T]) takeSure(hits []uint64, first, width, points, self int) {
	needs, counts, seen := p.sure.needs[first:], p.sure.counts[first:], 0
	for i, hit := range hits {
		point, queries := pairs.Hit(hit)
		if point >= points {
			break
		}
		if own := point - self - first; own >= 0 && own < width {
			queries &^= 1 << own
		}
		sums, start := p.sure.sums[point*width:][:width], p.sure.gain*float64(p.pointStarts[point])
		for seen += bits.OnesCount32(queries); queries != 0; queries &= queries - 1 {
			if query := bits.TrailingZeros32(queries); float64(sums[query])-start >= needs[query] {
				hit &^= 1 << query
				counts[query]++
			}
		}
		hits[i] = hit
	}
	p.credit -= float64(seen) * sureSeconds
}

// addSure ends a piece that the filter has settled.
func (p *productBlock[T]) addSure() {
	for query, count := range p.sure.counts {
		if count > 0 {
			p.block.found.add(query, count)
		}
	}
}
