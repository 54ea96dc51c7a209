package device

import (
	"context"
	"slices"

	"cuferry/core/array"
)

// Cache stands for GPU memory whose contents outlive a call, and can be made again. While a call uses it, it is part
// of that call's lease, and calls that use it at once share it. Between calls it holds up nobody: it is evicted when a
// lease needs the room.
type Cache struct{ Size array.Bytes }

// Cached is a Cache's memory on one GPU.
type Cached struct {
	Buffer
	of    *Cache
	users int
	// filled holds whether the contents are there. Whoever fills them takes it out meanwhile.
	filled chan bool
}

// Fill calls fill unless an earlier call of it has succeeded, and waits for one that is under way.
func (c *Cached) Fill(ctx context.Context, fill func() error) error {
	select {
	case filled := <-c.filled:
		defer func() { c.filled <- filled }()
		if filled {
			return nil
		}
		err := fill()
		filled = err == nil
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (m *ledger) find(cache *Cache) int {
	return slices.IndexFunc(m.caches, func(c *Cached) bool { return c.of == cache })
}

// unusedBytes returns what using some caches would add to the leases.
func (m *ledger) unusedBytes(caches []*Cache) (bytes array.Bytes) {
	for _, cache := range caches {
		if at := m.find(cache); at < 0 || m.caches[at].users == 0 {
			bytes += Footprint(cache.Size)
		}
	}
	return bytes
}

// use returns a cache's entry, which has no memory if it is new.
func (m *ledger) use(cache *Cache) *Cached {
	size := Footprint(cache.Size)
	if m.find(cache) < 0 {
		fresh := &Cached{Buffer: Buffer{Size: cache.Size}, of: cache, filled: make(chan bool, 1)}
		fresh.filled <- false
		m.caches, m.cachedBytes = append(m.caches, fresh), m.cachedBytes+size
	}
	cached := m.caches[m.find(cache)]
	if cached.users++; cached.users == 1 {
		m.leased, m.cachedBytes = m.leased+size, m.cachedBytes-size
	}
	return cached
}

func (m *ledger) release(cached *Cached) {
	if cached.users--; cached.users > 0 {
		return
	}
	at, size := m.find(cached.of), Footprint(cached.Size)
	if m.caches, m.leased = slices.Delete(m.caches, at, at+1), m.leased-size; cached.Address != 0 {
		m.caches, m.cachedBytes = append(m.caches, cached), m.cachedBytes+size
	}
}

// evict frees the caches that nobody uses, down to a total of keep.
func (c *Context) evict(keep array.Bytes) {
	m := &c.memory
	m.caches = slices.DeleteFunc(m.caches, func(cached *Cached) bool {
		if cached.users > 0 || m.cachedBytes <= keep {
			return false
		}
		_ = c.Free(cached.Address) // on a lost GPU there is nothing more to try
		m.cachedBytes -= Footprint(cached.Size)
		return true
	})
}
