package custom

import "sync"

// order counts the chunks that are finished with none missing before them.
type order struct {
	// advanced is told each new count, in order.
	advanced func(chunks int)

	mu      sync.Mutex
	done    int
	waiting map[int]bool          // chunks finished before their turn
	turns   map[int]chan struct{} // of chunks that wait for those before
}

func newOrder(advanced func(chunks int)) *order {
	return &order{advanced: advanced, waiting: map[int]bool{}, turns: map[int]chan struct{}{}}
}

// turn returns a channel that is closed once all chunks before this one are finished.
func (o *order) turn(chunk int) <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	turn := make(chan struct{})
	if chunk == o.done {
		close(turn)
	} else {
		o.turns[chunk] = turn
	}
	return turn
}

func (o *order) finish(chunk int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.waiting[chunk] = true; o.waiting[o.done]; o.done++ {
		delete(o.waiting, o.done)
	}
	if turn, ok := o.turns[o.done]; ok {
		delete(o.turns, o.done)
		close(turn)
	}
	o.advanced(o.done)
}
