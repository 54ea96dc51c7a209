// Package device finds the GPUs, chooses among them and the CPU, and keeps what all calls on one GPU share:
// its context, its health, and its budgets of memory and launch time.
package device

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"cuferry/core/driver"
	"cuferry/core/status"
)

// oldestMajor is Maxwell, the first architecture that the kernels are compiled for.
const oldestMajor = 5

// GPU is one card, for the life of the process.
type GPU struct {
	driver.Card
	// Gate admits its launches.
	Gate Gate

	driver driver.Driver
	loss   atomic.Pointer[loss]

	opening sync.Mutex
	context atomic.Pointer[Context]
}

func (g *GPU) String() string { return fmt.Sprintf("GPU %d (%s)", g.Index, g.Name) }

// DriverVersion is the newest CUDA that the driver supports: 12040 is 12.4.
func (g *GPU) DriverVersion() int { return g.driver.Version() }

// Problem says why cuferry cannot use the GPU, or is nil.
func (g *GPU) Problem() error {
	if version := g.DriverVersion(); version < driver.OldestVersion {
		return status.Errorf(status.DriverTooOld, "the NVIDIA driver supports CUDA %d.%d, and %v needs 12.0. "+
			"Install driver 525 or later, or use the CPU.", version/1000, version%1000/10, g)
	}
	if g.Major < oldestMajor {
		return status.Errorf(status.CardTooOld, "%v has compute capability %d.%d, and cuferry needs %d.0 or later. "+
			"Choose another device.", g, g.Major, g.Minor, oldestMajor)
	}
	if lost := g.loss.Load(); lost != nil {
		return lost.errorFor(nil)
	}
	return nil
}

type census struct {
	gpus []*GPU
	err  error
}

var (
	discovering sync.Mutex
	found       atomic.Pointer[census]
)

// Started reports whether the search for GPUs, which can take a second, has been paid for.
func Started() bool { return found.Load() != nil }

// Known returns the GPUs found so far, without starting CUDA.
func Known() []*GPU {
	if known := found.Load(); known != nil {
		return known.gpus
	}
	return nil
}

// Discover returns at least one GPU, or why there is none. It starts CUDA but creates no context.
func Discover(ctx context.Context) ([]*GPU, error) {
	if known := found.Load(); known != nil {
		return known.gpus, known.err
	}
	return interruptible(ctx, func() ([]*GPU, error) {
		discovering.Lock()
		defer discovering.Unlock()
		if known := found.Load(); known != nil {
			return known.gpus, known.err
		}
		gpus, err := search()
		// Other failures may pass, so the next call tries again.
		if code := status.Of(err); code == status.OK || code == status.NoDriver || code == status.NoSuchDevice {
			found.Store(&census{gpus, err})
		}
		return gpus, err
	})
}

func search() ([]*GPU, error) {
	var cards []driver.Card
	cuda, err := driver.Open()
	if err == nil {
		cards, err = cuda.Cards()
	}
	var failure *driver.Error
	failed := errors.As(err, &failure)
	switch {
	case (err == nil && len(cards) == 0) || (failed && failure.Result == driver.NoDevice):
		return nil, status.Errorf(status.NoSuchDevice, "the NVIDIA driver sees no GPU (CUDA_ERROR_NO_DEVICE). "+
			"Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the CPU.")
	case failed && failure.Result == driver.StubLibrary:
		return nil, status.Errorf(status.NoDriver, "the libcuda that was loaded is the CUDA toolkit's stub: %v. "+
			"Take its folder off the library path.", failure)
	case failed && failure.Result == driver.DriverMismatch:
		return nil, status.Errorf(status.DriverError, "the NVIDIA driver's library and kernel module differ in "+
			"version: %v. Restart the machine to finish the driver's update.", failure)
	case failed:
		return nil, status.Errorf(status.DriverError, "starting CUDA failed: %v. Check that nvidia-smi works, "+
			"or use the CPU.", failure)
	case err != nil:
		return nil, err
	}
	gpus := make([]*GPU, len(cards))
	for i, card := range cards {
		gpus[i] = &GPU{Card: card, driver: cuda}
	}
	return gpus, nil
}

// interruptible waits for a slow driver call only while ctx lasts. An abandoned call still finishes, and
// its work serves the next.
func interruptible[T any](ctx context.Context, slow func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		done <- status.Guard(func() (err error) {
			value, err = slow()
			return err
		})
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
