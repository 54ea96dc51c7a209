package neighbors

import (
	"cuferry/core/device"
	"cuferry/kernels/cuda"
)

// The tensor cores count the bits c that two rows share, exactly. With a and b the rows' own counts, of n ≤ 2^18 columns,
// each metric grows with a ratio, and that ratio is within a query's limit L if and only if c reaches a line in b:
//
//	jaccard, dice, sokalsneath    (a + b - 2c) / (a + b - c)    c ≥ (a + b) (1 - L) / (2 - L)
//	hamming, rogerstanimoto       a + b - 2c                    c ≥ (a + b - L) / 2
//	russellrao                    n - c                         c ≥ n - L
//
// The kernel compares the two sides in float32. In the first case the slope is lowered by 2^-18 of itself, which outweighs
// its few roundings. In the others L is an integer and a half, and the arithmetic is exact. A distance is within 2^-24 of
// its ratio's, and the ratio changes at most twice as fast, which filter_bits_certify allows for. Yule's has no such line.

type bitCounts struct {
	*search
	metric cuda.BitMetric
}

func (bitCounts) survey(device.Buffer) error { return nil }

func (c bitCounts) pack(rows device.Buffer, picked cuda.Picked, role cuda.Role, to cuda.Packs) cuda.Kernel {
	return cuda.FilterBitsPack{Set: rows, Words: c.Words(), Picked: picked, Role: role, Packs: to}
}

func (c bitCounts) sample(b *tensorBlock) cuda.Kernel {
	return cuda.FilterBitsSample{Metric: c.metric, X: b.x, Sample: b.packedSample(), Length: b.sampling.length, Queries: b.rows, Maxima: b.maxima()}
}

func (c bitCounts) threshold(b *tensorBlock, thresholds cuda.Thresholds) cuda.Kernel {
	return cuda.FilterBitsThreshold{Metric: c.metric, X: b.x, Queries: b.rows, Maxima: b.maxima(), Thresholds: thresholds, Bins: b.bins}
}

func (c bitCounts) list(b *tensorBlock) cuda.Kernel {
	return cuda.FilterBitsList{
		Metric: c.metric, X: b.x, Y: b.packedPoints(), Length: b.length, Queries: b.rows, Thresholds: b.thresholds.On(b.lane), Bins: b.bins,
	}
}

func (c bitCounts) measure(b *tensorBlock, candidates cuda.Candidates, _ cuda.Suspects) cuda.Kernel {
	return cuda.FilterBitsMeasure{
		Metric: c.metric, X: b.queries, Y: b.plan.tiles.HeldY().On(b.lane), Words: c.Words(), Candidates: candidates, Lists: b.lists.Shortlists,
	}
}

func (c bitCounts) certify(b *tensorBlock, unsettled cuda.Unsettled) cuda.Kernel {
	return cuda.FilterBitsCertify{Metric: c.metric, Lists: b.lists.Shortlists, Thresholds: b.thresholds.On(b.lane), Bins: b.bins, Unsettled: unsettled}
}
