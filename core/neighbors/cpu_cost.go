package neighbors

import (
	"math"

	"cuferry/core/array"
	"cuferry/core/metric"
	"cuferry/kernels/cpu/pairs"
)

// All times here are roughly those of one core. They choose between methods and devices, and change no answer.

// cpuSeconds is what onCPU takes, with the preparation of the rows.
func (s *search) cpuSeconds() float64 {
	queries, points := float64(s.X.Rows), float64(s.Y.Rows)
	if queries == 0 || s.k == 0 {
		return 0
	}
	choosing := queries * choosingSeconds(s.k, s.Y.Rows)
	if !s.mayUseProducts() {
		tiles := s.Cost(false, 0).CPUSeconds
		if s.keepsPoints() { // with few queries, most of the time goes into transposing the points for the kernels
			tiles += float64(s.bytesRead()) * turningSeconds
		}
		return tiles + choosing
	}
	if s.mayUseQuantised() {
		const codeSeconds, boundSeconds, passedEach = 0.06e-9, 2e-9, 3
		dims := float64(s.Dims())
		return points*(dims*codeSeconds*(1+queries/3)+queries*boundSeconds) + passedEach*queries*entrants(s.k, 0, s.Y.Rows)*dims*0.3e-9 + choosing
	}
	rows := s.tallestBlock()
	return s.PreparingSeconds() + s.blockSeconds(s.pricesFor(rows), rows, s.Y.Rows, s.k)*queries/float64(rows) + choosing
}

// blockSeconds is what a block of queries takes to filter and measure some points, if each query wants k of them.
func (s *search) blockSeconds(p prices, rows, points, k int) float64 {
	direct := points
	if s.mayUseProducts() {
		direct = min(p.warmUp(s.unknownRank(), rows), points)
	}
	return float64(direct)*p.direct + float64(points-direct)*p.products + float64(rows)*entrants(k, direct, points)*p.listed
}

// choosingSeconds is what one query takes to keep and sort the k nearest of some points.
func choosingSeconds(k, points int) float64 {
	return entrants(k, 0, points)*entrySeconds + float64(min(k, points))*sortingSeconds
}

// bytesRead is the size of an index's points in the form that a search reads.
func (s *search) bytesRead() array.Bytes {
	if s.mayUseQuantised() {
		return array.Int8.Bytes(s.Y.Rows * s.Dims())
	}
	return s.Working.Bytes(s.Y.Rows * s.Dims())
}

const (
	// turningSeconds is the time to transpose one byte of the points of a direct tile.
	turningSeconds = 0.15e-9
	// entrySeconds is for each point that enters a pool, and sortingSeconds for each that is in the result.
	entrySeconds, sortingSeconds = 10e-9, 15e-9
	// thresholdRank is the mean rank of a pool's threshold, divided by k.
	thresholdRank = 1.5
)

// entrants estimates how many of the points numbered from..to enter a query's pool, if the points come in random order.
func entrants(k, from, to int) float64 {
	if k == 0 {
		return 0
	}
	rank := thresholdRank * float64(k)
	upTo := func(count int) float64 { return min(float64(count), rank) + rank*math.Log(max(float64(count)/rank, 1)) }
	return upTo(to) - upTo(from)
}

// prices are the seconds that a block of queries takes.
type prices struct {
	// direct and products are the times of the direct method and of the filter, for each point.
	direct, products float64
	// listed is for each pair that passes the filter, and repaired for each of those that is computed yet again.
	listed, repaired float64
}

// pairSeconds is the time of one pair by the direct method.
func (s *search) pairSeconds() float64 {
	cost := s.Cost(false, 0)
	preparing := cost.HostSeconds
	if !s.Bitwise() {
		preparing = s.PreparingSeconds()
	}
	return (cost.CPUSeconds - preparing) / (float64(s.X.Rows) * float64(s.Y.Rows))
}

func (s *search) pricesFor(rows int) prices { return s.pricesOf(rows, s.pairSeconds()) }

func (s *search) pricesOf(rows int, pair float64) prices {
	dims, size := float64(s.Dims()), float64(s.Working.Size())
	p := prices{
		direct: pair*float64(array.RoundUp(rows, pairs.MostRows)) + dims*size*0.05e-9, products: 3e-9 + dims*size*0.015e-9,
		listed: 4e-9 + dims*(0.05e-9+size*0.02e-9), repaired: 500e-9 + metric.Terms(pairs.MostRows, pairs.MostCols, s.Dims(), true)*0.1e-9,
	}
	for _, kernel := range strips(rows) {
		p.products += float64(kernel.Queries) * (dims + 3) / kernel.Speed
	}
	return p
}

// unknownRank returns the rank of the neighbour that sets a query's threshold, or 0 if the threshold is known from the
// start.
func (s *search) unknownRank() int {
	if s.ball != nil {
		return 0
	}
	return s.k
}

// warmUp returns how many points a block must have seen before its thresholds are tight enough for the filter to save time.
func (p prices) warmUp(k, rows int) int {
	all := float64(rows) * p.listed
	switch saved := p.direct - p.products; {
	case saved <= 0:
		return math.MaxInt
	case all < saved:
		return 0
	default:
		return int(min(thresholdRank*float64(k)*all/saved, 0x1p62))
	}
}

// firstDirect returns how many points of its first tile a block computes directly. That is several times the warm-up, since
// the thresholds that they give must serve for the rest of the tile.
func firstDirect(warmUp int) int {
	return array.RoundUp(3*min(warmUp, metric.CPUTile), pairs.MostCols)
}

// filterPays reports whether the products are worth setting up for a block of queries among that many points.
func (s *search) filterPays(rows, points int) bool {
	p, dims := s.pricesFor(rows), float64(s.Dims())
	warmUp := p.warmUp(s.unknownRank(), rows)
	if points > metric.CPUTile {
		return warmUp < points
	}
	// Each column takes fittingSeconds for the frame, and packingSeconds for each query. A query's need takes needSeconds.
	const startSeconds, fittingSeconds, packingSeconds, needSeconds = 5e-6, 40e-9, 4e-9, 150e-9
	first := min(firstDirect(warmUp), points)
	passing := float64(s.unknownRank()*(points-first)) / float64(max(first, 1))
	eachQuery := dims*packingSeconds + needSeconds + passing*(p.listed+2*entrySeconds)
	return float64(points-first)*(p.direct-p.products) > startSeconds+dims*fittingSeconds+float64(rows)*eachQuery
}
