package custom

import (
	"cmp"
	"sync"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// gpuJob is one attempt at a problem.
type gpuJob struct {
	*problem
	plan gpuPlan

	call    *pipeline.Call
	kernels map[*device.GPU]*pipeline.UserKernel
	guards  [][]byte // for each argument
	order   *order

	mu      sync.Mutex
	workers map[*pipeline.Lane]*worker
}

func (p *problem) onGPU(limits pipeline.Limits) pipeline.Plan {
	s := shape{p.items, make([]array.Bytes, len(p.operands)), make([]array.Bytes, len(p.operands)), p.options}
	for i, o := range p.operands {
		if o.role.split() {
			s.item[i] = o.itemBytes
		} else if o.role == Whole {
			s.whole[i] = o.Bytes()
		}
	}
	job := &gpuJob{problem: p, plan: planGPU(s, limits), workers: map[*pipeline.Lane]*worker{}}
	plan := job.plan.buffers()
	plan.Run = job.run
	return plan
}

func (j *gpuJob) run(exec *pipeline.Executor) (err error) {
	method := "a thread for each item"
	if j.options.BlockPerItem {
		method = "a block for each item"
	}
	j.call = exec.Call
	j.call.Begin(method, j.plan.chunks(), float64(j.items))
	j.call.SetItemsDone(0)
	if j.kernels, err = exec.Ready(j.ready); err != nil || j.items == 0 {
		return err
	}
	j.order = newOrder(func(chunks int) {
		j.changed = j.inPlace && chunks > 0
		j.call.SetItemsDone(j.plan.start(chunks))
	})
	for i, o := range j.operands {
		j.guards = append(j.guards, guardValues(i, o, j.plan.guard(i)))
		if err := j.broadcast(exec, i); err != nil {
			return err
		}
	}
	defer func() {
		for _, w := range j.workers {
			w.release()
		}
	}()
	trials := j.plan.trials()
	err = exec.Each("trial chunk", 1, func(l *pipeline.Lane, _ int) (err error) {
		for chunk := 0; chunk < trials && err == nil; chunk++ {
			err = j.worker(l).compute(chunk)
		}
		return err
	})
	if err != nil {
		return err
	}
	return exec.Each("chunk", j.plan.chunks()-trials, func(l *pipeline.Lane, chunk int) error {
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

// broadcast sends an argument to every GPU, if it is whole.
func (j *gpuJob) broadcast(exec *pipeline.Executor, argument int) error {
	o := j.operands[argument]
	if o.role != Whole {
		return nil
	}
	if all := o.part(0, o.Shape[0]); all.isMatrix() {
		return exec.Broadcast(o.Name, pipeline.SharedAt(argument), all.Matrix())
	}
	step := max(1, int(usualChunk/o.itemBytes))
	return exec.EachOnEveryGPU("sending "+o.Name+", piece", array.CeilDiv(o.Shape[0], step),
		func(l *pipeline.Lane, chunk int) error {
			piece := o.part(chunk*step, min(step, o.Shape[0]-chunk*step))
			dense, err := j.call.Scratch(piece.Bytes())
			if err != nil {
				return err
			}
			defer dense.Release() // scratch is never pinned, so Upload has copied it by then
			if err := piece.gather(dense.Base, l.Stopped); err != nil {
				return err
			}
			return l.Upload(l.Shared[argument].From(array.Bytes(chunk*step)*o.itemBytes), piece.flat(dense.Base))
		})
}

func (j *gpuJob) worker(l *pipeline.Lane) *worker {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.workers[l] == nil {
		j.workers[l] = &worker{gpuJob: j, lane: l, dense: map[int]pipeline.Scratch{}}
	}
	return j.workers[l]
}
