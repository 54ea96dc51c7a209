package pairs

// wholeVectors returns the first values, as far as they fill vectors of four float64.
func wholeVectors[T Float](values []T) []T { return values[:len(values)&^3] }

// Formula turns a pair's sum s, its second sum t and a constant c into its distance. It works in float64.
type Formula int

// The formulas that cost too much beside the sums of a few columns unless they take whole vectors.
const (
	// Halves is |s|/2, and 2 where |s| is at least c.
	Halves Formula = iota
	// Negatives is -s, and +0 where |s| is at most c.
	Negatives
	// Ratios is |s|/|t|.
	Ratios
	// Shares is |s|/c, but at most 1.
	Shares
)

// ConcludeStep is how many sums Conclude takes at once.
const ConcludeStep = 8

// Conclude applies a formula in place to as many of the sums as whole steps cover, and returns that number. The rest
// are the caller's. The constant of Halves and Negatives must be a value of T.
func Conclude[T Float](f Formula, sums, seconds []T, constant float64) (done int) {
	return vectorConclude(f, sums[:len(sums)&^(ConcludeStep-1)], seconds[:len(sums)], constant)
}

// Arcs is Conclude for the arcs over chords, given their squares. It takes the steps of arcOver in core/metric/sphere.go,
// with the coefficients of its series, highest first.
func Arcs(squares, series []float64) (done int) { return vectorArcs(wholeVectors(squares), series) }

// Carry adds each sum to its total.
func Carry[T Float](totals []float64, sums []T) {
	for i := vectorCarry(wholeVectors(totals), sums[:len(totals)]); i < len(totals); i++ {
		totals[i] += float64(sums[i])
	}
}
