package host

import (
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cuferry/core/array"
	"cuferry/core/status"
)

func TestABlockIsZeroedAndMappedUntilItIsGivenBack(t *testing.T) {
	block, err := Map(70 * array.MiB)
	require.NoError(t, err)
	view, err := array.NewView("x", uintptr(block.Base), array.Layout{DType: array.Uint8, Shape: []int{int(block.Size)}})
	require.NoError(t, err)
	bytes := unsafe.Slice((*byte)(block.Base), block.Size)
	assert.Zero(t, bytes[0]|bytes[len(bytes)-1])
	assert.NoError(t, CheckMapped(view))
	block.Unmap()
	assert.Equal(t, status.BadArgument, status.Of(CheckMapped(view)))
}

func TestMoreThanAnyMachineHasIsAnError(t *testing.T) {
	_, err := Map(1 << 58)
	assert.Equal(t, status.OutOfHostMemory, status.Of(err))
}

func TestTheBellWakesASleeperAndMissesNoRing(t *testing.T) {
	var bell Bell
	woken := make(chan uint32)
	go func() {
		for bell.Rings() == 0 {
			bell.Sleep(0)
		}
		bell.Sleep(0) // returns at once, since it has rung
		woken <- bell.Rings()
	}()
	time.Sleep(10 * time.Millisecond)
	bell.Ring(1)
	assert.EqualValues(t, 1, <-woken)
}

func TestTheClockAgreesWithGos(t *testing.T) {
	const tick = 16 * time.Millisecond
	outer, start := time.Now(), Clock()
	time.Sleep(3 * tick)
	elapsed := Clock() - start
	assert.Greater(t, elapsed, 2*tick)
	assert.Less(t, elapsed, time.Since(outer)+tick)
}
