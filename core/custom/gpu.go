package custom

import (
	"cmp"
	"sync"
	"unsafe"

	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// gpuJob is one attempt at a problem.
type gpuJob struct {
	gpuPlan
	buffers []pipeline.Buffer // for each argument

	call    *pipeline.Call
	kernels map[*device.GPU]*pipeline.UserKernel
	guards  [][]byte // for each argument
	order   *order

	mu      sync.Mutex
	workers map[*pipeline.Lane]*worker
}

func (p *problem) onGPU(limits pipeline.Limits) pipeline.Plan {
	job := &gpuJob{gpuPlan: p.planGPU(limits), workers: map[*pipeline.Lane]*worker{}}
	var plan pipeline.Plan
	plan, job.buffers = job.allocate()
	plan.Run = job.run
	return plan
}

func (j *gpuJob) run(exec *pipeline.Executor) (err error) {
	method := "a thread for each item"
	if j.options.BlockPerItem {
		method = "a block for each item"
	}
	j.call = exec.Call
	j.call.Begin(method, j.chunks(), float64(j.items))
	j.call.SetItemsDone(0)
	if j.kernels, err = exec.Ready(j.ready); err != nil || j.items == 0 {
		return err
	}
	j.order = newOrder(func(chunks int) { j.call.SetItemsDone(j.start(chunks)) })
	for i, o := range j.operands {
		j.guards = append(j.guards, guardValues(i, o, j.guard(i)))
		if o.role != Whole {
			continue
		}
		if err := exec.Broadcast(o.Name, j.buffers[i], o.Flat()); err != nil {
			return err
		}
	}
	defer func() {
		for _, w := range j.workers {
			w.arena.Release()
		}
	}()
	trials := j.trials()
	err = exec.Each("trial chunk", 1, func(l *pipeline.Lane, _ int) (err error) {
		for chunk := 0; chunk < trials && err == nil; chunk++ {
			err = j.worker(l).compute(chunk)
		}
		return err
	})
	if err != nil {
		return err
	}
	return exec.Each("chunk", j.chunks()-trials, func(l *pipeline.Lane, chunk int) error {
		return j.worker(l).compute(trials + chunk)
	})
}

// ready loads the kernel, and checks what only the driver knows of it.
func (j *gpuJob) ready(in *device.Context) (*pipeline.UserKernel, error) {
	f, err := j.kernel.load(in)
	if err != nil {
		return nil, err
	}
	name, o := j.kernel.name, j.options
	switch {
	case o.Block > f.mostThreads:
		return nil, status.Errorf(status.BadArgument, "block is %d, but the registers or launch bounds of the kernel %s "+
			"allow %d threads on %v.", o.Block, name, f.mostThreads, in.GPU)
	case o.Shared > 0 && o.Shared+f.staticShared > mostShared:
		return nil, status.Errorf(status.BadArgument, "shared_bytes is %d and the kernel %s declares %v; a block can "+
			"have %v.", int(o.Shared), name, f.staticShared, mostShared)
	}
	return &pipeline.UserKernel{
		Kernel: f.Kernel, Name: name, Threads: cmp.Or(o.Block, min(defaultBlock, f.mostThreads)),
		Shared: o.Shared, BlockPerItem: o.BlockPerItem,
	}, j.match(f.parameters)
}

func (j *gpuJob) worker(l *pipeline.Lane) *worker {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.workers[l] == nil {
		j.workers[l] = &worker{gpuJob: j, lane: l, arena: pipeline.Arena{Call: j.call}, results: make([]unsafe.Pointer, len(j.operands))}
	}
	return j.workers[l]
}
