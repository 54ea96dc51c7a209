package pipeline

import (
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
)

// Buffer is GPU memory that a plan has asked for. An operation keeps its own in a struct, which names them. Unless it is
// cached, a buffer starts with anything in it. The zero Buffer is empty, and a null pointer to kernels.
type Buffer struct {
	Size array.Bytes

	kind  bufferKind
	index int
	alias device.Buffer
}

type bufferKind int

const (
	aliased bufferKind = iota
	shared
	perLane
	cached
)

// AddShared adds a buffer that exists once on each GPU. The size may be zero.
func (p *Plan) AddShared(size array.Bytes) Buffer {
	p.shared = append(p.shared, size)
	return Buffer{Size: size, kind: shared, index: len(p.shared) - 1}
}

// AddPerLane adds a buffer of which each lane has its own.
func (p *Plan) AddPerLane(size array.Bytes) Buffer {
	p.perLane = append(p.perLane, size)
	return Buffer{Size: size, kind: perLane, index: len(p.perLane) - 1}
}

// AddSharedFor is AddShared for Broadcast to fill, or Collect to empty. If the elements are InPlace, it takes no memory
// and is those elements themselves, so that both do nothing.
func (p *Plan) AddSharedFor(elements array.Rectangle) Buffer {
	b := elements.Batch()
	if InPlace(b) {
		return Buffer{Size: b.Bytes(), alias: Address(b)}
	}
	return p.AddShared(b.Bytes())
}

// AddCached is AddShared for contents that may be left from an earlier call. FillOnce sees to them.
func (p *Plan) AddCached(cache *device.Cache) Buffer {
	if !slices.Contains(p.caches, cache) {
		p.caches = append(p.caches, cache)
	}
	return Buffer{Size: cache.Size, kind: cached, index: slices.Index(p.caches, cache)}
}

// AddRelay adds the buffer through which Copy goes between the host and resident elements that are not InPlace. It takes
// a small share of the limits, and returns what that leaves.
func (p *Plan) AddRelay(limits Limits) Limits {
	const share, word = 32, 16
	p.relay = p.AddPerLane(min(max(limits.Memory/share/array.Bytes(limits.Lanes)/word, 1)*word, RoomyBuffer))
	limits.Memory -= p.relay.Size * array.Bytes(limits.Lanes)
	return limits
}

// On returns the memory that the buffer stands for on a lane.
func (b Buffer) On(l *Lane) device.Buffer {
	switch b.kind {
	case shared:
		return l.shared[b.index]
	case perLane:
		return l.own[b.index]
	case cached:
		return l.caches[b.index].Buffer
	default:
		return b.alias
	}
}

// FillOnce has fill queue the contents of a cached buffer, unless they are there. Then any lane of the GPU may read them.
func (l *Lane) FillOnce(b Buffer, fill func() error) error {
	if err := l.waitForLaunches(); err != nil { // it may have to wait for another call, which may need the launch budget
		return err
	}
	return l.caches[b.index].Fill(l.ctx, func() error {
		if err := fill(); err != nil {
			return err
		}
		return l.Wait()
	})
}
