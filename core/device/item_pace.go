package device

import (
	"math"
	"sync"

	"cuferry/core/status"
)

// userKernelAdvice is what to do when the launch that lost the GPU was of the user's own kernel.
var userKernelAdvice = map[status.Code]string{
	status.Watchdog: "Restart the process. An item is never split, so make the items smaller; " +
		"if only some are slow, set max_items.",
	status.KernelFault: "Restart the process. Check the kernel's indices: a split array's pointer is already at " +
		"item first, and has count items.",
}

const (
	// mostWaves bounds the harm when items turn slow without warning. Where so many do not dwarf a launch's overhead,
	// a launch may have as many items as take briefShare of its aim.
	mostWaves, briefShare = 32, 0.01
	// itemGrowth is how many times more items a launch may have than the one before. Each step costs a wait.
	itemGrowth = 64
	// sameTime is the ratio within which two launches count as equally long.
	sameTime = 1.3
)

// ItemPace sizes the launches of a kernel of which nothing is known, for one call on one GPU: another call may
// have other arguments. It starts with one item, and assumes only that twice the items take at most twice as long.
//
// Up to a wave, more items often take no longer than one. Where that time alone exceeds the budget, smaller
// launches would gain nothing and leave the GPU idle, so they grow for as long as their time does not.
type ItemPace struct {
	wave int
	aim  float64 // seconds

	mu    sync.Mutex
	next  int     // the most items in a launch, until that reaches a wave; from then on each stretch has its own
	floor float64 // seconds that fewer items would not shorten
	last  timing
}

type timing struct {
	items   int
	seconds float64
}

// itemsWithin returns how many items should take that many seconds. It grows by only the root of the room there is,
// which is safe even where each item costs more than the last.
func (t timing) itemsWithin(seconds float64) int {
	room := seconds / t.seconds
	return int(float64(t.items) * min(room, math.Sqrt(room), itemGrowth))
}

// NewItemPace takes the number of items that give every multiprocessor some work, and the launch budget.
func NewItemPace(wave int, budget float64) *ItemPace {
	aim := budget * budgetShare
	return &ItemPace{wave: wave, aim: aim, next: 1, last: timing{1, aim}}
}

// Stretch paces the launches along one run of consecutive items. Those may be slower than the ones timed
// elsewhere in the array, so it starts with no more than a wave.
type Stretch struct {
	pace *ItemPace
	most int
	last timing
}

// Stretch starts a run of items.
func (p *ItemPace) Stretch() *Stretch { return &Stretch{pace: p, most: p.wave} }

// Size returns how many items to launch, from 1 to wanted, and the seconds that they should take.
func (s *Stretch) Size(wanted int) (items int, seconds float64) {
	p := s.pace
	p.mu.Lock()
	defer p.mu.Unlock()
	if items = min(s.most, wanted); p.next < p.wave {
		items = min(items, p.next)
	}
	like := s.last
	if like.items == 0 {
		like = p.last
	}
	return items, like.seconds * float64(max(items, p.wave)) / float64(max(like.items, p.wave))
}

// Observe takes in the measured time of a launch.
func (s *Stretch) Observe(items int, seconds float64) {
	p := s.pace
	p.mu.Lock()
	defer p.mu.Unlock()
	now := timing{items, max(seconds, resolution)}
	shrunkInVain := items <= p.wave && sameTime*sameTime*float64(items) <= float64(p.last.items) &&
		p.last.seconds > p.aim && sameTime*now.seconds > p.last.seconds
	if items == 1 || shrunkInVain || now.seconds < p.floor {
		p.floor = now.seconds
	}
	target := max(p.aim, sameTime*p.floor)
	fitting := now.itemsWithin(target)
	if now.seconds <= sameTime*p.floor {
		fitting = max(fitting, 2*items)
	}
	brief := int(float64(items) * min(briefShare*p.aim/now.seconds, itemGrowth))
	fitting = min(fitting, max(p.wave, now.itemsWithin(p.aim)), max(mostWaves*p.wave, brief))
	// The quick end of a stretch says nothing against larger launches.
	if remnant := items < p.next && now.seconds <= target; !remnant {
		p.next = max(1, min(fitting, p.wave))
	}
	s.most = max(p.wave, fitting)
	p.last, s.last = now, now
}
