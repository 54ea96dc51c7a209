package device

import (
	"math"
	"sync"
)

const (
	// budgetShare is the part of the launch budget that all launches in flight on a GPU aim to fill together.
	// Launches that overlap stretch each other, so each stays within the budget only if their sum does; the
	// rest is room for a card that slows down or a clock that is off.
	budgetShare = 0.4
	// growth is how many times larger a launch may be than any that has been timed.
	growth = 8
	// resolution is that of CUDA's events, in seconds.
	resolution = 1e-6
)

// Paces has a Pace for each doubling of a block's work. Time is only roughly in proportion to work, and what very short
// blocks teach could make a launch of long ones several times too large.
type Paces [40]Pace

// Of returns the pace of blocks with about that much work.
func (p *Paces) Of(blockWork float64) *Pace { return &p[min(max(math.Ilogb(blockWork), 0), len(p)-1)] }

// Pace learns how fast one kernel runs on one GPU. It counts in waves, a block on every multiprocessor, since
// fewer blocks finish no sooner. Work is in any unit in which a block's time is proportional to it.
// The zero value knows nothing, and allows one wave.
type Pace struct {
	mu             sync.Mutex
	secondsPerWork float64
	largest        float64 // the most work timed in one launch
}

// Size returns how many waves to launch, from 1 to wanted, and the seconds that they should take.
func (p *Pace) Size(waveWork float64, wanted int, budget float64) (waves int, seconds float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	aim := budget * budgetShare
	if p.largest == 0 {
		return 1, aim
	}
	work := min(aim/p.secondsPerWork, growth*p.largest)
	waves = int(max(1, min(work/waveWork, float64(wanted))))
	return waves, float64(waves) * waveWork * p.secondsPerWork
}

// Observe takes in the measured time of a launch.
func (p *Pace) Observe(work, seconds, budget float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	measured := max(seconds, resolution) / work
	near := seconds > budget*budgetShare/4
	switch {
	case p.largest == 0, measured < p.secondsPerWork && !near:
		p.secondsPerWork = measured
	case measured < p.secondsPerWork:
		// Near the budget, one lucky reading must not size the next launch.
		p.secondsPerWork = (p.secondsPerWork + measured) / 2
	case near || work >= p.largest/2:
		p.secondsPerWork = measured
	default:
		// A small, quick launch is mostly overhead, and says nothing of the large ones.
	}
	p.largest = max(p.largest, work)
}
