package metric

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cuferry/core/pipeline"
	"cuferry/core/status"
)

func TestAStoppedTransformLeavesTheRestOfALongRowAlone(t *testing.T) {
	const length = 1 << 17
	_, err := pipeline.Run(pipeline.Job{CPU: func(call *pipeline.Call) error {
		memory := &pipeline.Arena{Call: call}
		defer memory.Release()
		transforms := []*transform{{kind: distribution}}
		for _, kind := range []preparation{unit, centredUnit, rankedUnit} {
			change, err := unitVectors(memory, kind, vector{stopped: call.Stopped})
			require.NoError(t, err)
			transforms = append(transforms, change)
		}
		for i, change := range transforms {
			for _, stop := range []error{nil, status.Errorf(status.Cancelled, "stopped")} {
				row, random := vector{make([]float64, length), func() error { return stop }}, rand.New(rand.NewPCG(1, 2))
				for k := range row.values {
					row.values[k] = 2 + random.Float64()
				}
				change.apply(row, make([]float64, 3*length/2))
				assert.Equal(t, stop != nil, row.values[length/2] >= 2, "transform %d", i)
			}
		}
		return nil
	}}, pipeline.Options{Device: "cpu"})
	require.NoError(t, err)
}
