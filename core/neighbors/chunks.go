package neighbors

import (
	"math"

	"cuferry/core/metric"
)

// chunking cuts a search into chunks, each a block of queries against a shard of the points, which it takes a tile at
// a time.
type chunking struct {
	metric.Tiling
	shards int
}

// queryBlock is a chunk.
type queryBlock struct {
	top, rows int
	route
}

func (p chunking) count() int { return p.Down() * p.shards }

// shard splits the points if there are fewer blocks of queries than wanted. Each shard fills shortlists of its own,
// so it must have many more points than they hold.
func shard(tiles metric.Tiling, k, wanted int) chunking {
	return chunking{tiles, max(1, min(wanted/max(tiles.Down(), 1), tiles.Across()/4, tiles.Cols/max(64*k, 1)))}
}

func (p chunking) at(index int) queryBlock {
	top, shard := index/p.shards*p.TileRows, index%p.shards
	each, more := p.Across()/p.shards, p.Across()%p.shards
	first := shard*each + min(shard, more)
	if shard < more {
		each++
	}
	return queryBlock{top, min(p.TileRows, p.Rows-top), newRoute(first, each)}
}

// route visits each of some consecutive tiles once, in strides of the golden section. Taken in their own order, sorted
// points would come ever nearer to a query, and every one would enter its shortlist.
type route struct {
	first, count, stride int
	at, remaining        int // the next stop, from first; how many are to come
}

func newRoute(first, count int) route {
	return route{first: first, count: count, stride: goldenStride(count), remaining: count}
}

// goldenStride visits each of that many places once, and its first stops are spread evenly however many they are.
func goldenStride(count int) int {
	stride := int(math.Phi*float64(count)) - count + 1
	for gcd(stride, count) != 1 {
		stride++
	}
	return stride
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (r route) stop() int { return r.first + r.at }

func (r route) after(stops int) route {
	r.at, r.remaining = (r.at+stops*r.stride)%r.count, r.remaining-stops
	return r
}

// tileAt returns the tile of a block of queries at the next stop of its route.
func (s *search) tileAt(p chunking, b queryBlock) metric.Tile {
	left := b.stop() * p.TileCols
	return metric.Tile{Top: b.top, Left: left, Rows: b.rows, Cols: min(p.TileCols, s.Y.Rows-left)}
}
