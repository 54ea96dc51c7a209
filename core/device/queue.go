package device

import (
	"context"
	"slices"
	"sync"
)

// queue guards a shared budget, and hands it out in order of arrival so that no large request starves.
// The zero value is ready for use.
type queue struct {
	sync.Mutex
	waiting []chan struct{}
}

// try runs take under the lock, unless others are waiting, and reports whether it succeeded.
func (q *queue) try(take func() bool) bool {
	q.Lock()
	defer q.Unlock()
	return len(q.waiting) == 0 && take()
}

// wait runs take under the lock, once those before have been served and after each change, until it succeeds.
func (q *queue) wait(ctx context.Context, take func() bool) error {
	turn := make(chan struct{}, 1)
	q.change(func() { q.waiting = append(q.waiting, turn) })
	defer q.change(func() {
		q.waiting = slices.DeleteFunc(q.waiting, func(other chan struct{}) bool { return other == turn })
	})
	taken := false
	for !taken {
		select {
		case <-turn:
			taken = q.locked(take)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (q *queue) locked(take func() bool) bool {
	q.Lock()
	defer q.Unlock()
	return take()
}

// change runs update under the lock, then lets the first in line look again.
func (q *queue) change(update func()) {
	q.Lock()
	defer q.Unlock()
	update()
	if len(q.waiting) > 0 {
		select {
		case q.waiting[0] <- struct{}{}:
		default:
		}
	}
}
