package neighbors

import (
	"math"

	"cuferry/core/array"
	"cuferry/kernels/cuda"
)

const (
	// candidatePairs is how many pairs the filter takes in the time of listing, measuring and sorting one candidate.
	candidatePairs = 500
	// directPairs is how many it takes in the time of one pair of a direct tile.
	directPairs = 25
	// tooTight bounds the share of queries whose limit leaves out a neighbour. The true share is ten times less.
	tooTight = 1e-5

	// A block of a grid has so many groups, and a pack gives each of its groups so many points.
	groupsEach, groupPoints = cuda.FilterQuad, cuda.FilterPack / cuda.FilterQuad
	// With fewer groups than fewestGroups, too many of the best points share one.
	fewestGroups = 32
)

// sampling is how the queries' limits are estimated. The sample is spread evenly over the points, and cut into groups. A
// query's limit is set by the best point of the group that ranks so high, which is far quicker to find than the point of
// that rank, and never nearer.
type sampling struct {
	points       int
	groups, rank int
	length       int // packs for each warp
}

func (s sampling) size() int { return s.groups * s.length * groupPoints }

func (s sampling) share() float64 { return float64(s.size()) / float64(s.points) }

// within returns how many points of the sample are expected within a limit. Some share a group.
func (s sampling) within() float64 {
	return -float64(s.groups) * math.Log1p(-float64(s.rank)/float64(s.groups))
}

// expected returns how many of all points are.
func (s sampling) expected() int { return int(math.Ceil(s.within() / s.share())) }

// most returns how many are for all but one query in a million.
func (s sampling) most() int { return int((s.within() + 5*math.Sqrt(s.within()) + 8) / s.share()) }

// crowded returns how many groups have a point that passes if the points that pass are well beyond a bin's room.
func (s sampling) crowded(room int) int {
	return int(math.Ceil(-float64(s.groups) * math.Expm1(-1.5*float64(room)*s.share()/float64(s.groups))))
}

// pairs returns the time of a query, in pairs of the filter.
func (s sampling) pairs() int { return s.points + s.size() + candidatePairs*s.expected() }

// safeRank returns a rank in the sample whose point is nearly always at least as far as the kth of all. It is not if
// that many of the k - 1 nearer ones fall in the sample, and Chernoff's bound gives the chance of that.
func safeRank(k int, share float64) int {
	nearer := float64(k - 1)
	for rank := int(share*nearer) + 1; rank < k; rank++ {
		part := float64(rank) / nearer
		divergence := part * math.Log(part/share)
		if part < 1 {
			divergence += (1 - part) * math.Log((1-part)/(1-share))
		}
		if math.Exp(-nearer*divergence) <= tooTight {
			return rank
		}
	}
	return k
}

// planSampling returns the quickest, and whether that beats direct tiles. No warp takes more packs than the longest.
func planSampling(points, k, longest int) (best sampling, pays bool) {
	least := directPairs * points
	for size := points / 2; size >= max(2*cuda.FilterPack, points/512) && k < points/8; size /= 2 {
		// Four groups for each rank lose little to sharing.
		wanted := max(4*safeRank(k, float64(size)/float64(points)), fewestGroups)
		s := sampling{points: points, length: max(1, min(size/(array.RoundUp(wanted, groupsEach)*groupPoints), longest))}
		s.groups = size / (s.length * groupPoints) / groupsEach * groupsEach
		if s.rank = safeRank(k, s.share()); 3*s.rank <= 2*s.groups && s.pairs() < least {
			best, least, pays = s, s.pairs(), true
		}
	}
	return best, pays
}
