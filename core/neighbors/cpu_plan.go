package neighbors

import (
	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/core/selection"
	"cuferry/kernels/cpu/pairs"
)

const (
	// mostNeighbours keeps the CPU's pools of a chunk within the scratch blocks that the pipeline reuses.
	mostNeighbours = 400_000
	// Up to mostRounds chunks for each thread are considered. Threads do not all end together, which is taken to cost
	// lateShare of a chunk's time.
	mostRounds, lateShare = 3, 0.2
	// chunkStartSeconds is the fixed cost of a chunk, and wakingSeconds is the least work that is worth another thread.
	chunkStartSeconds, wakingSeconds = 5e-6, 60e-6
)

// tilesOf returns the CPU's tiles for blocks of that many queries.
func (s *search) tilesOf(rows int) metric.Tiling {
	return metric.Tiling{Rows: s.X.Rows, Cols: s.Y.Rows, TileRows: max(rows, 1), TileCols: metric.CPUTile}
}

// tallestBlock returns the most queries that a block may have.
func (s *search) tallestBlock() int {
	rows := min(metric.CPUTile, mostNeighbours/selection.PoolRoom(max(s.k, 1), s.Y.Rows))
	if s.mayUseProducts() {
		rows = min(rows, mostPackedQueries/s.Dims())
	}
	return max(1, min(metric.WholeBlocks(metric.WholeBlocks(rows, pairs.MostQueries), pairs.MostRows), s.X.Rows))
}

func (s *search) planOnCPU(threads int) chunking {
	if s.mayUseQuantised() && s.X.Rows*selection.PoolRoom(s.k, s.Y.Rows) <= mostNeighbours {
		// There are few shards, since each must find its own thresholds, which is much of the work.
		return shard(s.tilesOf(s.X.Rows), s.k, threads)
	}
	tallest := chunking{s.tilesOf(s.tallestBlock()), 1}
	if threads == 1 || tallest.Down() >= mostRounds*threads || s.X.Rows == 0 {
		return tallest
	}
	return s.quickestCut(tallest, threads)
}

// quickestCut cuts a search of few blocks into enough chunks for the threads. Each further block reads all the points again,
// and each further shard finds its thresholds anew, so it compares the estimated times of several cuts.
func (s *search) quickestCut(tallest chunking, threads int) chunking {
	pair := s.pairSeconds()
	best, least := tallest, s.chunkSeconds(tallest, pair)
	threads = int(min(float64(threads), 1+least*float64(tallest.Down())/wakingSeconds))
	rounds := func(c chunking) float64 { return float64(array.CeilDiv(c.count(), threads)) + lateShare }
	least *= rounds(best)
	for chunks := threads; threads > 1 && chunks <= mostRounds*threads; chunks += threads {
		for shards := 1; shards < 2*min(chunks, tallest.Across()); shards *= 2 {
			rows := array.CeilDiv(s.X.Rows, max(chunks/shards, tallest.Down()))
			if rows > pairs.MostRows {
				rows = min(array.RoundUp(rows, pairs.MostRows), tallest.TileRows)
			}
			cut := chunking{Tiling: s.tilesOf(rows)}
			cut.shards = max(1, min(chunks/cut.Down(), cut.Across()))
			if seconds := s.chunkSeconds(cut, pair) * rounds(cut); seconds < least {
				best, least = cut, seconds
			}
		}
	}
	return best
}

// chunkSeconds estimates the longest chunk, given the time of one pair by the direct method.
func (s *search) chunkSeconds(c chunking, pair float64) float64 {
	// A value takes convertingSeconds unless the kernels can read it where it lies.
	const convertingSeconds, mergingSeconds = 0.4e-9, 3e-9
	rows, points, k := c.TileRows, c.shardPoints(), s.unknownRank()
	seconds := chunkStartSeconds + s.blockSeconds(s.pricesOf(rows, pair), rows, points, k)
	if !s.Y.LieAs(s.Working) {
		seconds += float64((points+rows)*s.Dims()) * convertingSeconds
	}
	choosing := choosingSeconds(k, points)
	if c.shards > 1 { // one thread at a time merges a query's lists
		choosing += float64(k) * mergingSeconds * max(1, float64(c.shards)/float64(rows))
	}
	return seconds + float64(rows)*choosing
}
