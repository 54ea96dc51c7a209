package selection

import (
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cpu/radix"
)

// stretch is how many neighbours a loop handles between two looks at whether to stop, and the most that are sorted by radix.
const stretch = 1 << 15

// mostInserted is the largest k for which insertion beats a quickselect.
const mostInserted = 16

// Pools keeps the nearest points of some queries on the host, at a cost for each that does not grow with k. A query's
// pool has room for twice k, in any order. Whenever it is full, a quickselect drops about half, and sets the threshold.
// For a small k it is kept in order instead, and holds no more than k.
//
// Once stopped gives an error the contents mean nothing, so the caller must ask it again before it trusts them.
type Pools struct {
	k, room int
	levels  []level
	all     []Neighbour
	spare   []Neighbour // for sorting
	sorter  unsafe.Pointer
	random  uint64
	stopped func() error
}

// level is the state of a pool, which holds every neighbour offered that does not come after the threshold.
type level struct {
	threshold Neighbour
	count     int
}

// PoolRoom is how many neighbours a pool holds, if at most that many points are offered to it.
func PoolRoom(k, points int) int { return min(2*k, points+1) }

// PoolsBytes is the memory that NewPools needs.
func PoolsBytes(queries, k, points int) array.Bytes {
	sorted := min(k, stretch)
	return array.SizeOf[level]()*array.Bytes(queries) + NeighbourBytes*array.Bytes(queries*PoolRoom(k, points)+sorted) +
		array.Bytes(radix.SorterBytes(sorted))
}

// NewPools lays empty pools over aligned memory. k must be positive.
func NewPools(memory unsafe.Pointer, queries, k, points int, stopped func() error) *Pools {
	p := &Pools{k: k, room: PoolRoom(k, points), levels: unsafe.Slice((*level)(memory), queries), stopped: stopped}
	memory = unsafe.Add(memory, array.SizeOf[level]()*array.Bytes(queries))
	neighbours := unsafe.Slice((*Neighbour)(memory), queries*p.room+min(k, stretch))
	p.all, p.spare = neighbours[:queries*p.room], neighbours[queries*p.room:]
	p.sorter = unsafe.Add(memory, NeighbourBytes*array.Bytes(len(neighbours)))
	for query := range p.levels {
		p.levels[query] = level{threshold: Vacant}
	}
	return p
}

// Threshold returns a key that at least k of a query's neighbours do not exceed, or else that of Vacant.
func (p *Pools) Threshold(query int) uint64 { return p.levels[query].threshold.Key }

// Offer keeps a neighbour if it beats the threshold.
func (p *Pools) Offer(query int, n Neighbour) {
	l := &p.levels[query]
	if p.k <= mostInserted {
		l.insert(p.all[query*p.room:][:p.k], n)
		return
	}
	p.all[query*p.room+l.count] = n
	if l.count += precedes(n, l.threshold); l.count == p.room {
		p.thin(query, p.k/4)
	}
}

func (l *level) insert(pool []Neighbour, n Neighbour) {
	if !before(n, l.threshold) {
		return
	}
	l.count = min(l.count+1, len(pool))
	at := l.count - 1
	for ; at > 0 && precedes(n, pool[at-1]) != 0; at-- {
		pool[at] = pool[at-1]
	}
	if pool[at] = n; l.count == len(pool) {
		l.threshold = pool[l.count-1]
	}
}

// OfferRow offers a query consecutive points.
func OfferRow[T pairs.Float](p *Pools, query, first int, distances []T) {
	l, pool := &p.levels[query], p.all[query*p.room:][:p.room]
	if p.k <= mostInserted {
		insertRow(l, pool[:p.k], first, distances)
		return
	}
	for at := 0; at < len(distances); at += pairs.WithinMost {
		limit := DistanceOf[T](l.threshold.Key)
		if at += pairs.Skip(distances[at:], limit); at == len(distances) {
			return
		}
		at -= at % pairs.WithinMost
		count := l.count
		for marks := pairs.Within(distances[at:min(at+pairs.WithinMost, len(distances))], limit); marks != 0; marks &= marks - 1 {
			i := at + bits.TrailingZeros64(marks)
			n := Neighbour{Key: KeyOf(distances[i]), Point: first + i}
			pool[count] = n
			if count += precedes(n, l.threshold); count == len(pool) {
				l.count = count
				p.thin(query, p.k/4)
				count = l.count
			}
		}
		l.count = count
	}
}

func insertRow[T pairs.Float](l *level, pool []Neighbour, first int, distances []T) {
	const nearby = 8 // distances that cost less to look at than another call of Skip
	limit := DistanceOf[T](l.threshold.Key)
	for at := 0; at < len(distances); {
		at += pairs.Skip(distances[at:], limit)
		for end := min(at+nearby, len(distances)); at < end; at++ {
			if beyond := distances[at] > limit; !beyond { // a NaN, in either place, goes on
				l.insert(pool, Neighbour{Key: KeyOf(distances[at]), Point: first + at})
				limit = DistanceOf[T](l.threshold.Key)
			}
		}
	}
}

// Nearest returns a query's k nearest in any order, or all that were offered if they are fewer.
func (p *Pools) Nearest(query int) []Neighbour {
	if p.levels[query].count > p.k {
		p.thin(query, 0)
	}
	return p.all[query*p.room:][:p.levels[query].count]
}

// Sorted is Nearest, nearest first.
func (p *Pools) Sorted(query int) []Neighbour {
	nearest := p.Nearest(query)
	if p.k > mostInserted {
		p.sort(nearest)
	}
	return nearest
}

// thin keeps the nearest k, and up to that many more.
func (p *Pools) thin(query, more int) {
	l := &p.levels[query]
	pool := p.all[query*p.room:][:l.count]
	for low, high := 0, len(pool); ; {
		switch kept := low + p.partition(pool[low:high], p.k+more/2-low) + 1; {
		case kept < p.k:
			low = kept
		case kept > p.k+more:
			high = kept - 1
		default:
			l.threshold, l.count = pool[kept-1], kept
			return
		}
		if high-low > stretch && p.stopped() != nil {
			l.count = p.k
			return
		}
	}
}

// precedes is before as a number, and has no branch to mispredict.
func precedes(a, b Neighbour) int {
	_, borrow := bits.Sub64(uint64(a.Point), uint64(b.Point), 0)
	_, borrow = bits.Sub64(a.Key, b.Key, borrow)
	return int(borrow)
}

// partition puts one neighbour in its place, which it returns, with the nearer ones before it. It aims at a place.
func (p *Pools) partition(part []Neighbour, aim int) int {
	last := len(part) - 1
	chosen := p.pivot(part, aim)
	pivot, nearer := part[chosen], 0
	part[chosen] = part[last]
	for first := 0; first < last && (first == 0 || p.stopped() == nil); first += stretch {
		nearer = sweep(part[:min(first+stretch, last)], first, nearer, pivot)
	}
	part[last], part[nearer] = part[nearer], pivot
	return nearer
}

//go:noinline
func sweep(part []Neighbour, first, nearer int, pivot Neighbour) int {
	for i := first; i < len(part); i++ {
		n := part[i]
		part[i], part[nearer] = part[nearer], n
		nearer += precedes(n, pivot)
	}
	return nearer
}

// pivot picks from a random sample, which is the larger the more a poor choice would cost.
func (p *Pools) pivot(part []Neighbour, aim int) int {
	var all [31]int
	sample := all[:min(1+len(part)/48*2, len(all))]
	for i := range sample {
		p.random = p.random*6364136223846793005 + 1442695040888963407 // Knuth's MMIX generator
		drawn, _ := bits.Mul64(p.random, uint64(len(part)))
		for ; i > 0 && before(part[drawn], part[sample[i-1]]); i-- {
			sample[i] = sample[i-1]
		}
		sample[i] = int(drawn)
	}
	if len(sample) == 1 {
		return sample[0]
	}
	return sample[min(aim, len(part)-1)*len(sample)/len(part)]
}

func (p *Pools) sort(part []Neighbour) {
	for len(part) > stretch {
		middle := p.partition(part, len(part)/2)
		if p.sort(part[:middle]); p.stopped() != nil {
			return
		}
		part = part[middle+1:]
	}
	p.sortBy(part, false)
	for start, end := 0, 1; end <= len(part); end++ {
		if end == len(part) || part[end].Key != part[start].Key {
			p.sortBy(part[start:end], true)
			start = end
		}
	}
}

// sortBy sorts by key, or by point.
func (p *Pools) sortBy(part []Neighbour, points bool) {
	if len(part) < 2 {
		return
	}
	sorter := radix.NewSorter(p.sorter, len(part))
	for i, n := range part {
		if sorter.Ranks[i] = n.Key; points {
			sorter.Ranks[i] = uint64(n.Point)
		}
	}
	copy(p.spare, part)
	for i, word := range sorter.Sort(len(part)) {
		part[i] = p.spare[uint32(word)]
	}
}
