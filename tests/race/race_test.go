//go:build cuda

// Package race runs calls side by side under Go's race detector, on the simulated driver.
package race

import (
	"math"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/distance"
	"cuferry/core/host"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

const rows, columns = 150, 289

func matrix(t *testing.T, rows, columns int) (array.View, []float64) {
	block, err := host.Map(array.Float64.Bytes(rows * columns))
	require.NoError(t, err)
	t.Cleanup(block.Unmap)
	view, err := array.NewView("matrix", uintptr(block.Base), array.Layout{Shape: []int{rows, columns}})
	require.NoError(t, err)
	return view, unsafe.Slice((*float64)(block.Base), rows*columns)
}

func Test32CallersShareTwoGPUsAndOneLimit(t *testing.T) {
	t.Setenv("CUSIM_PROFILE", "twins")
	x, points := matrix(t, rows, columns)
	for i := range points {
		points[i] = float64(i / columns)
	}
	want := make([]float64, rows*rows)
	for i := range want {
		want[i] = 17 * math.Abs(float64(i/rows-i%rows))
	}

	var callers sync.WaitGroup
	for caller := range 32 {
		out, got := matrix(t, rows, rows)
		job, err := distance.Among(x, out, distance.Options{})
		require.NoError(t, err)
		callers.Go(func() {
			for round := range 4 {
				options := pipeline.Options{
					Device:      []device.Request{"0", "all", "1,0", "cpu", "auto"}[(caller+round)%5],
					MemoryLimit: 2 * array.MiB, Streams: 1 + caller%7,
					Progress: func(fraction float64) bool { return round == 1 && fraction > 0 },
				}
				if round == 2 {
					options.TimeLimit = 0.002
					assert.NoError(t, pipeline.ReleasePools())
				}
				clear(got)
				report, err := pipeline.Run(job, options)
				if code := status.Of(err); (round == 1 && code == status.Cancelled) || (round == 2 && code == status.TimeLimit) {
					continue
				}
				assert.NoError(t, err)
				assert.True(t, assert.ObjectsAreEqual(want, got), "a wrong result on %s", report.Device)
				assert.LessOrEqual(t, report.PeakGPUBytes, options.MemoryLimit)
			}
		})
	}
	callers.Wait()
}
