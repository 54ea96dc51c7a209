package pipeline

import (
	"context"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/handle"
	"cuferry/core/host"
	"cuferry/core/status"
)

// pinnedBlock is memory of cuferry's own that the driver page-locks. Unlike the driver's allocations it can use
// huge pages, which pin several times faster, and it survives the host resetting the device.
type pinnedBlock struct {
	host.Block
	pinnedIn *device.Context // nil if it is not pinned
}

func mapForPinning(size array.Bytes) (pinnedBlock, error) {
	block, err := host.Map(size)
	return pinnedBlock{Block: block}, err
}

// pin needs the context to be current.
func (b *pinnedBlock) pin(in *device.Context) error {
	b.KeepFromChildren()
	err := in.Pin(b.Base, b.Size)
	if err == nil {
		b.pinnedIn = in
	}
	return err
}

// free needs a context to be current if the block is pinned. What the driver may still take for pinned keeps its
// addresses, or a later array there would be transferred from the wrong pages.
func (b *pinnedBlock) free() {
	if b.pinnedIn != nil && b.pinnedIn.Unpin(b.Base) != nil {
		b.Discard()
		return
	}
	b.Unmap()
}

// AllocPinned is cuferry_alloc_pinned.
func AllocPinned(size array.Bytes) (address uintptr, err error) {
	block, err := mapForPinning(max(size, 1))
	if err != nil {
		return 0, err
	}
	if best := openBest(); best != nil {
		if err := best.Within(func() error { return block.pin(best) }); err != nil {
			err = best.GPU.Explain(device.Step{Name: "pinning " + size.String()}, err)
			if status.Of(err) == status.OutOfGPUMemory {
				block.Unmap()
				return 0, status.Errorf(status.OutOfHostMemory, "%v of host memory could not be page-locked: "+
					"CUDA_ERROR_OUT_OF_MEMORY. Pin less, or use ordinary memory.", size)
			}
		}
	}
	handle.NewAt(handle.Handle(block.Base), &block)
	return uintptr(block.Base), nil
}

// openBest returns the context of the best GPU that works, or nil.
func openBest() *device.Context {
	gpus, err := device.Discover(context.Background())
	if err == nil {
		gpus, _ = device.Rank(gpus)
	}
	for _, g := range gpus {
		if opened, err := g.Open(context.Background()); err == nil {
			return opened
		}
	}
	return nil
}

// FreePinned is cuferry_free_pinned.
func FreePinned(address uintptr) error {
	if address != 0 && !handle.Destroy[*pinnedBlock](handle.Handle(address)) {
		return status.Errorf(status.BadArgument, "%#x is not from cuferry_alloc_pinned, or was freed before.", address)
	}
	return nil
}

// Close frees a block of AllocPinned.
func (b *pinnedBlock) Close() {
	if b.pinnedIn == nil {
		b.Unmap()
		return
	}
	current, err := b.pinnedIn.GPU.Open(context.Background())
	switch {
	case err == nil && current != b.pinnedIn: // the host reset the device, which ended the pinning
		b.Unmap()
	case err != nil || current.Within(func() error { b.free(); return nil }) != nil:
		b.Discard()
	}
}

// ReleasePools is cuferry_release_pools.
func ReleasePools() error {
	trimScratch(0)
	for _, g := range device.Known() {
		if !g.Opened() || g.Problem() != nil {
			continue
		}
		current, err := g.Open(context.Background())
		if err == nil {
			err = current.Within(func() error {
				for idle := takeIdle(current); idle != nil; idle = takeIdle(current) {
					idle.destroy()
				}
				current.FreeIdle()
				return nil
			})
		}
		if err != nil {
			return g.Explain(device.Step{Name: "releasing the pools"}, err)
		}
	}
	return nil
}
