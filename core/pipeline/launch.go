package pipeline

import (
	"math"
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
)

// Grid is a kernel's work as blocks that may be launched in any number of consecutive groups. The kernel's
// first parameter is `long long first`, and a block's number is first + blockIdx.x.
type Grid struct {
	Module device.Module
	Kernel string

	Blocks  int
	Threads int
	Shared  array.Bytes // dynamic shared memory, up to 48 KiB
	// BlockWork is proportional to the time of the slowest block, in a unit that is the same whenever this
	// kernel is launched. No block may take long: it is the smallest thing that can be launched.
	BlockWork float64
	// Args are the parameters after the first.
	Args []Arg
}

// Arg is a kernel parameter of up to 8 bytes.
type Arg = uint64

// Ptr passes the start of a buffer; an empty Buffer is a null pointer.
func Ptr(b device.Buffer) Arg { return Arg(b.Address) }

// Int passes an int or a long long.
func Int(n int) Arg { return Arg(n) }

// Bool passes an int that is 0 or 1.
func Bool(b bool) Arg {
	if b {
		return 1
	}
	return 0
}

// launch is one that is queued between its two timing events.
type launch struct {
	ticket *device.Ticket
	timer  timer
	learn  func(seconds float64)
}

// Launch queues a grid, in as many launches as the launch budget requires.
func (l *Lane) Launch(grid Grid) error {
	kernel, err := l.context.Kernel(l.ctx, grid.Module, grid.Kernel)
	if err != nil {
		return err
	}
	wave, budget := l.GPU().Multiprocessors, l.call.options.LaunchBudget
	pace := kernel.Paces.Of(grid.BlockWork)
	args := slices.Concat([]Arg{0}, grid.Args)
	for first := 0; first < grid.Blocks; {
		var waves int
		wanted := min(array.CeilDiv(grid.Blocks-first, wave), math.MaxInt32/wave)
		ticket := &device.Ticket{Step: l.step, Kernel: grid.Kernel, Budget: budget, Size: func() (seconds float64) {
			waves, seconds = pace.Size(grid.BlockWork, wanted, budget)
			return seconds
		}}
		learn := func(seconds float64) { pace.Observe(float64(waves)*grid.BlockWork, seconds, budget) }
		err := l.enqueue(ticket, learn, func() error {
			blocks := min(waves*wave, grid.Blocks-first)
			args[0] = Int(first)
			first += blocks
			return kernel.Launch(l.channel.stream, blocks, grid.Threads, grid.Shared, args)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// enqueue queues one launch, once it is admitted, between two timing events. When it has ended, learn gets its time.
func (l *Lane) enqueue(ticket *device.Ticket, learn func(seconds float64), start func() error) error {
	timer, err := l.admit(ticket)
	if err != nil {
		return err
	}
	l.pending, l.queued = append(l.pending, launch{ticket, timer, learn}), true
	if err := l.channel.stream.Record(timer.start); err != nil {
		return err
	}
	if err := start(); err != nil {
		return err
	}
	return l.channel.stream.Record(timer.stop)
}

// admit waits for room in the launch budget and for a free timer. A lane never waits for others while it
// holds a share of the budget itself.
func (l *Lane) admit(ticket *device.Ticket) (timer, error) {
	if err := l.Stopped(); err != nil {
		return timer{}, err
	}
	if len(l.pending) == mostPending {
		if err := l.waitForLaunches(); err != nil {
			return timer{}, err
		}
	}
	next, err := l.channel.timer(len(l.pending))
	if err != nil || l.GPU().Gate.TryAdmit(ticket) {
		return next, err
	}
	if err := l.waitForLaunches(); err != nil {
		return timer{}, err
	}
	return l.channel.timers[0], l.GPU().Gate.Admit(l.ctx, ticket)
}

// waitForLaunches waits for the lane's launches, and learns from their times.
func (l *Lane) waitForLaunches() error {
	if len(l.pending) == 0 {
		return nil
	}
	if err := l.waitFor(l.pending[len(l.pending)-1].timer.stop); err != nil {
		return err
	}
	for len(l.pending) > 0 {
		f := l.pending[0]
		seconds, err := f.timer.stop.SecondsSince(f.timer.start)
		if err != nil {
			return err
		}
		f.learn(seconds)
		l.GPU().Gate.Finish(f.ticket)
		l.pending = l.pending[1:]
		l.call.update(func(r *Report) {
			r.Launches++
			r.KernelSeconds += seconds
			r.LongestLaunch = max(r.LongestLaunch, seconds)
		})
	}
	return nil
}
