package neighbors

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/metric"
)

// chunking cuts a search into chunks. A chunk compares a block of queries with a shard, which is a range of the points, one
// tile at a time.
type chunking struct {
	metric.Tiling
	shards int
}

// queryBlock is one chunk: its queries, and the order in which it visits the tiles of its shard.
type queryBlock struct {
	top, rows int
	route
}

func (p chunking) count() int { return p.Down() * p.shards }

// shardPoints returns the most points that a shard has.
func (p chunking) shardPoints() int {
	return min(array.CeilDiv(p.Across(), p.shards)*p.TileCols, p.Cols)
}

// shard splits the points into shards if there are fewer blocks of queries than the chunks that are wanted. Each shard fills
// shortlists of its own, so it must have many more points than a shortlist holds. The first few may have fewer, since
// threads would otherwise be idle.
func shard(tiles metric.Tiling, k, wanted int) chunking {
	each, listed := wanted/max(tiles.Down(), 1), tiles.Cols/max(k, 1)
	return chunking{tiles, max(1, min(each, tiles.Across()/4, listed/64), min(each/3, tiles.Across(), listed/8))}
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

// route visits each of some consecutive tiles once, in strides of the golden section. If sorted points were taken in their
// own order, they would come ever nearer to a query, and every one would enter its shortlist.
type route struct {
	first, count, stride int
	at, remaining        int // the next tile, counted from first; how many tiles are left
}

func newRoute(first, count int) route {
	return route{first: first, count: count, stride: goldenStride(count), remaining: count}
}

// goldenStride returns a stride that visits each of count positions once, and whose first visits are spread evenly however
// few they are.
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
