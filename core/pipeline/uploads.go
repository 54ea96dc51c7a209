package pipeline

import (
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
)

// Uploads is another way to do a job on one GPU: some of its matrices are first copied there whole, and it then runs as it
// would if the caller had given those copies. The result is the same.
type Uploads struct {
	// From has distinct matrices in host memory.
	From []array.Matrix
	// Job returns the job on their copies. It needs no Inspect.
	Job func(copies []array.Matrix) Job
}

// uploadingSeconds is roughly what that way adds: an allocation, and several small plans with their waits.
const uploadingSeconds = 3e-3

// mayUpload reports whether the job's Uploads are allowed, and would save time.
func (c *Call) mayUpload(job Job) bool {
	return job.Uploads != nil && !c.Resident() && c.allowsGPUArena() && job.Cost.HostSeconds/float64(c.Threads()) > uploadingSeconds
}

// onCopies does the job in that way. If there is too little memory for it, the status says so.
func (c *Call) onCopies(u Uploads, choice device.Choice) error {
	const alignment = 256
	g, offsets := choice.GPUs[0], []array.Bytes{0}
	for i, m := range u.From {
		offsets = append(offsets, offsets[i]+array.RoundUp(m.Bytes(), alignment))
	}
	c.update(func(r *Report) { r.Device, r.Reason, r.GPUs = choice.String(), choice.Reason, 1 })
	context, err := g.Open(c.ctx)
	if err != nil {
		return g.Explain(device.Step{Call: c, Name: "opening the context"}, err)
	}
	memory := GPUArena{call: c, gpu: g}
	defer memory.Release()
	address, err := memory.Take(offsets[len(u.From)])
	if err != nil {
		return err
	}
	defer func() { c.residence = nil }()
	copies := make([]array.Matrix, len(u.From))
	for i, m := range u.From {
		if copies[i], err = c.upload(m, unsafe.Add(address, offsets[i]), g); err != nil {
			return err
		}
	}
	c.residence = &residence{context: context, reason: choice.Reason}
	return c.dispatch(u.Job(copies))
}

// upload makes a dense copy of a matrix at an address on a GPU, in the order that the host reads faster.
func (c *Call) upload(from array.Matrix, address unsafe.Pointer, g *device.GPU) (array.Matrix, error) {
	if runsDown(from.Batch()) {
		to, err := c.upload(from.T(), address, g)
		return to.T(), err
	}
	to := array.Dense(address, from.DType, from.Rows, from.Cols)
	to.Space = array.OnGPU(g.Index)
	return to, c.onGPUs(Job{GPU: copying("points", to, from)}, []*device.GPU{g})
}
