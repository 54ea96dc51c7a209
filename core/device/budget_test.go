package device

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestPaceFillsTheBudgetAndNeverPassesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const budget, waveWork, overhead = 0.05, 272, 5e-6
		waveSeconds := rapid.Float64Range(1e-7, 0.01).Draw(t, "wave")
		var pace Pace
		var longest float64
		for range 60 {
			wanted := rapid.SampledFrom([]int{1, 1 << 30, 1 << 30}).Draw(t, "wanted")
			waves, _ := pace.Size(waveWork, wanted, budget)
			seconds := overhead + float64(waves)*waveSeconds*rapid.Float64Range(0.7, 1.3).Draw(t, "jitter")
			require.LessOrEqual(t, seconds, budget)
			pace.Observe(float64(waves)*waveWork, seconds, budget)
		}
		for range 12 {
			waves, _ := pace.Size(waveWork, 1<<30, budget)
			longest = overhead + float64(waves)*waveSeconds
			pace.Observe(float64(waves)*waveWork, longest, budget)
		}
		require.Greater(t, longest, budget/8)
	})
}

func TestShortBlocksDoNotSetThePaceOfLongOnes(t *testing.T) {
	const budget, short, long, longSeconds = 0.05, 17, 272, 0.01
	var paces Paces
	paces.Of(long).Observe(long, longSeconds, budget)
	paces.Of(short).Observe(1000*short, 0.001, budget)
	waves, _ := paces.Of(long).Size(long, 1000, budget)
	require.Equal(t, 2, waves)
}

func ticket(seconds, budget float64) *Ticket {
	return &Ticket{Budget: budget, Size: func() float64 { return seconds }}
}

func TestGateHoldsTheSumOfLaunchesWithinTheTightestBudget(t *testing.T) {
	var gate Gate
	first, second := ticket(0.25, 1), ticket(0.125, 1)
	require.True(t, gate.TryAdmit(first))
	require.True(t, gate.TryAdmit(second))
	assert.False(t, gate.TryAdmit(ticket(0.125, 1)))
	assert.False(t, gate.TryAdmit(ticket(0.001, 0.1)), "its own budget is already exceeded")
	assert.False(t, gate.TryAdmit(ticket(0.125, 100)), "it would stretch the others")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, gate.Admit(cancelled, ticket(0.125, 1)), context.Canceled)

	admitted := make(chan error)
	go func() { admitted <- gate.Admit(t.Context(), ticket(5, 1)) }()
	gate.Finish(first)
	gate.Finish(second)
	require.NoError(t, <-admitted, "a launch that cannot be made shorter goes alone")
}
