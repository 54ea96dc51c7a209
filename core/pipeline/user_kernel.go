package pipeline

import (
	"context"
	"sync/atomic"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/driver"
)

// waveThreads is what counts as some work for one multiprocessor.
const waveThreads = 256

// UserKernel is the user's own kernel, as one call launches it on one GPU. Its first two parameters are the
// number of a launch's first item, and how many it has.
type UserKernel struct {
	Kernel       driver.Kernel
	Name         string
	Threads      int
	Shared       array.Bytes
	BlockPerItem bool

	pace *device.ItemPace
	// last is the latest run of items to have ended. One that starts there goes on at its pace.
	last atomic.Pointer[endedStretch]
}

type endedStretch struct {
	*device.Stretch
	end int
}

// Ready has load prepare the user's kernel on each GPU, whose context is then current. That may take long: a call
// that is stopped meanwhile returns without waiting for it.
func (c *Executor) Ready(load func(*device.Context) (*UserKernel, error)) (map[*device.GPU]*UserKernel, error) {
	ready := map[*device.GPU]*UserKernel{}
	for _, own := range c.perGPU {
		var f *UserKernel
		in := own[0].context
		if err := in.Slowly(c.ctx, func() (err error) { f, err = load(in); return err }); err != nil {
			return nil, in.GPU.Explain(device.Step{Call: c.Call, Name: "loading the kernel"}, err)
		}
		wave := in.GPU.Multiprocessors * waveThreads
		if f.BlockPerItem {
			wave = in.GPU.Multiprocessors * max(1, waveThreads/f.Threads)
		}
		f.pace = device.NewItemPace(wave, c.options.LaunchBudget)
		ready[in.GPU] = f
	}
	return ready, nil
}

// LaunchItems runs count items from first, in as many launches as the launch budget requires, and returns when they
// have ended. args gives the parameters after the first two, for a launch that skips that many of the items.
// Each item is a unit of progress.
func (l *Lane) LaunchItems(f *UserKernel, first, count int, args func(skipped int) []driver.Value) error {
	stretch := f.pace.Stretch()
	if last := f.last.Load(); last != nil && last.end == first {
		stretch = last.Stretch
	}
	for done, items := 0, 0; done < count; done += items {
		ticket := &device.Ticket{Step: l.step, Kernel: f.Name, UserKernel: true, Budget: l.call.options.LaunchBudget}
		ticket.Size = func() (seconds float64) {
			items, seconds = stretch.Size(count - done)
			return seconds
		}
		err := l.enqueue(ticket, func(seconds float64) { stretch.Observe(items, seconds) }, func() error {
			values := append([]driver.Value{{uint64(first + done)}, {uint64(items)}}, args(done)...)
			return f.Kernel.LaunchUser(l.channel.stream, f.blocks(items), f.Threads, f.Shared, values)
		})
		if err == nil {
			err = l.waitForLaunches() // each launch's time sizes the next
		}
		if err != nil {
			return err
		}
		l.call.Advance(float64(items))
	}
	f.last.Store(&endedStretch{stretch, first + count})
	return nil
}

// blocks always starts a thread too many, so that a wrong test of the bound shows at every length.
func (f *UserKernel) blocks(items int) int {
	if f.BlockPerItem {
		return items
	}
	return items/f.Threads + 1
}

// Await returns when a channel is closed, or the job is given up. The lane must have nothing in flight.
func (l *Lane) Await(event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

// Commit is Executor.CommitOnGPU for one chunk of a job that goes on: it queues copies into resident arrays and waits
// for them, whether or not the job is given up meanwhile.
func (l *Lane) Commit(queue func() error) (err error) {
	defer func(ctx context.Context) { l.ctx = ctx }(l.ctx)
	l.ctx = context.WithoutCancel(l.ctx)
	for range passingFailures {
		if err = queue(); err == nil {
			err = l.Wait()
		}
		if err == nil {
			break
		}
		err = l.GPU().Explain(l.step, err)
		l.abandon()
	}
	return err
}

// SetItemsDone sets the report's count of finished items.
func (c *Call) SetItemsDone(items int) { c.update(func(r *Report) { r.ItemsDone = items }) }
