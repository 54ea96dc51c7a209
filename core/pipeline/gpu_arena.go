package pipeline

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/status"
)

// An arena takes at most one in arenaShare of a card's memory, so that the plans still have room.
const arenaShare = 8

// GPUArena is GPU memory that outlives a plan, and is given back all at once. No lease counts it, so it is only for a
// shortcut that the job can do without.
type GPUArena struct {
	call    *Call
	gpu     *device.GPU
	context *device.Context // once it has buffers
	buffers []device.Buffer
	taken   array.Bytes
}

func (c *Call) allowsGPUArena() bool { return c.options.MemoryLimit == 0 }

// NewArena returns nil if there are several GPUs, or a limit on their memory.
func (s *Site) NewArena() *GPUArena {
	if len(s.gpus) > 1 || !s.allowsGPUArena() {
		return nil
	}
	return &GPUArena{call: s.Call, gpu: s.gpus[0]}
}

// Space returns that of its blocks.
func (a *GPUArena) Space() array.Space { return array.OnGPU(a.gpu.Index) }

// Take returns the address of a new block. If there is no room for it, the status says so.
func (a *GPUArena) Take(size array.Bytes) (unsafe.Pointer, error) {
	if a.taken+size > a.gpu.Memory/arenaShare {
		return nil, status.Errorf(status.OutOfGPUMemory, "%v would take too much of %v.", a.taken+size, a.gpu)
	}
	context, err := a.call.contextOf(a.gpu)
	var b device.Buffer
	if err == nil {
		b, err = context.Withdraw(size)
	}
	if err != nil {
		return nil, a.gpu.Explain(device.Step{Call: a.call, Name: "allocating " + size.String()}, err)
	}
	a.context, a.buffers, a.taken = context, append(a.buffers, b), a.taken+device.Footprint(b.Size)
	return unsafe.Add(nil, b.Address), nil
}

// Release gives it all back, and adds it to the call's peak.
func (a *GPUArena) Release() {
	if a.buffers == nil {
		return
	}
	a.context.Deposit(a.buffers)
	a.call.update(func(r *Report) { r.PeakGPUBytes += a.taken })
	a.buffers, a.taken = nil, 0
}
