package device

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Gate bounds the kernel work in flight on a GPU, across all lanes and calls. Knowing every launch in flight,
// it also knows whom to blame when CUDA reports a crash in some later, innocent call.
type Gate struct {
	queue    queue
	inFlight []*Ticket // oldest first
}

// Ticket stands for one launch, from before it is queued until it is known to have ended.
type Ticket struct {
	Step   Step
	Kernel string
	Budget float64 // seconds
	// UserKernel says that the kernel is the user's own.
	UserKernel bool
	// Size chooses the launch's extent at the moment of admission, and returns the seconds it should take.
	Size func() float64

	seconds  float64
	admitted time.Time
}

// Step is a part of a call, for messages.
type Step struct {
	Call         any    // identifies the call
	Name         string // such as "tile", or "sending x"
	Index, Count int    // Count is 0 for a step that is not one of several
}

func (s Step) String() string {
	if s.Count <= 1 {
		return s.Name
	}
	return fmt.Sprintf("%s %d of %d", s.Name, s.Index+1, s.Count)
}

// TryAdmit admits a launch if that needs no waiting.
func (g *Gate) TryAdmit(t *Ticket) bool { return g.queue.try(func() bool { return g.take(t) }) }

// Admit waits until the launch may be queued. The caller must hold no other ticket.
func (g *Gate) Admit(ctx context.Context, t *Ticket) error {
	return g.queue.wait(ctx, func() bool { return g.take(t) })
}

func (g *Gate) take(t *Ticket) bool {
	t.seconds = t.Size()
	total, budget := t.seconds, t.Budget
	for _, other := range g.inFlight {
		total, budget = total+other.seconds, min(budget, other.Budget)
	}
	if len(g.inFlight) > 0 && total > budget*budgetShare {
		return false
	}
	t.admitted = time.Now()
	g.inFlight = append(g.inFlight, t)
	return true
}

// Finish ends a launch's claim on the budget.
func (g *Gate) Finish(t *Ticket) {
	g.queue.change(func() {
		g.inFlight = slices.DeleteFunc(g.inFlight, func(other *Ticket) bool { return other == t })
	})
}

func (g *Gate) suspects() []*Ticket {
	g.queue.Lock()
	defer g.queue.Unlock()
	return slices.Clone(g.inFlight)
}
