package custom

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestATurnComesOnceAllEarlierChunksAreFinished(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chunks := []int{0, 1, 2, 3, 4, 5, 6}
		told := 0
		o := newOrder(func(chunks int) { told = chunks })
		watched := rapid.SampledFrom(chunks).Draw(t, "watched")
		turn := o.turn(watched)
		finished := make([]bool, len(chunks)+1)
		for _, chunk := range rapid.Permutation(chunks).Draw(t, "order") {
			select {
			case <-turn:
				require.GreaterOrEqual(t, told, watched)
			default:
				require.Less(t, told, watched)
			}
			if chunk == watched && told < watched {
				continue // a chunk that waits for its turn cannot finish before it
			}
			o.finish(chunk)
			finished[chunk] = true
			require.Equal(t, slices.Index(finished, false), told)
		}
	})
}
