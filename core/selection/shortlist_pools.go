package selection

import (
	"math/bits"
	"unsafe"

	"cuferry/core/array"
	"cuferry/kernels/cpu/pairs"
	"cuferry/kernels/cpu/radix"
)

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
	Sorter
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
	return array.SizeOf[level]()*array.Bytes(queries) + NeighbourBytes*array.Bytes(queries*PoolRoom(k, points)) + SorterBytes(k)
}

// NewPools lays empty pools over aligned memory. k must be positive.
func NewPools(memory unsafe.Pointer, queries, k, points int, stopped func() error) *Pools {
	p := &Pools{k: k, room: PoolRoom(k, points), levels: unsafe.Slice((*level)(memory), queries)}
	memory = unsafe.Add(memory, array.SizeOf[level]()*array.Bytes(queries))
	p.all = unsafe.Slice((*Neighbour)(memory), queries*p.room)
	p.Sorter = NewSorter(unsafe.Add(memory, NeighbourBytes*array.Bytes(len(p.all))), k, stopped)
	for query := range p.levels {
		p.Empty(query)
	}
	return p
}

// Empty has a query start again.
func (p *Pools) Empty(query int) { p.levels[query] = level{threshold: Vacant} }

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
	if !Before(n, l.threshold) {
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

// OfferKeys offers a query the keys of some rows, which start a column. A key's rank stands for a distance, and its row for a point.
func (p *Pools) OfferKeys(query int, order radix.Order, keys radix.Column, rows array.Span) {
	var ranks [radix.MarkedMost]uint64
	threshold := &p.levels[query].threshold
	for first := rows.First; first < rows.End(); first += len(ranks) {
		limit := threshold.Key
		if first > threshold.Point { // which wins a tie
			if limit == 0 {
				return
			}
			limit--
		}
		if first += order.Skip(keys.From(first-rows.First), rows.End()-first, limit); first == rows.End() {
			return
		}
		some := ranks[:min(len(ranks), rows.End()-first)]
		order.Ranks(some, keys.From(first-rows.First))
		for marks := radix.AtMost(some, limit); marks != 0; marks &= marks - 1 {
			if i := bits.TrailingZeros64(marks); some[i] <= threshold.Key {
				p.Offer(query, Neighbour{Key: some[i], Point: first + i})
			}
		}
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
		var marks uint64
		at, marks = NextMarks(distances, at, DistanceOf[T](l.threshold.Key))
		count := l.count
		for ; marks != 0; marks &= marks - 1 {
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

// NextMarks finds the next stretch of pairs.WithinMost distances in which some are not above a limit. It returns where the
// stretch starts, and a bit for each of those. If there is none, it returns the number of distances and no bits. Stretches
// start at multiples of their length, and so must the search.
func NextMarks[T pairs.Float](distances []T, from int, limit T) (at int, marks uint64) {
	if at = from + pairs.Skip(distances[from:], limit); at == len(distances) {
		return at, 0
	}
	at -= at % pairs.WithinMost
	// Only whole stretches are compared as vectors. So a short one is padded, or overlaps the one before.
	if len(distances) < pairs.WithinMost {
		var whole [pairs.WithinMost]T
		copy(whole[:], distances)
		return 0, pairs.Within(whole[:], limit) & (1<<len(distances) - 1)
	}
	end := min(at+pairs.WithinMost, len(distances))
	start := end - pairs.WithinMost
	return at, pairs.Within(distances[start:end], limit) >> (at - start)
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
		p.Sort(nearest)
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
