package pipeline

import (
	"context"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cuferry/core/array"
)

func overwriteOf(to, from []byte) Overwrite {
	row := func(b []byte) array.Matrix { return array.Dense(unsafe.Pointer(&b[0]), array.Uint8, 1, len(b)) }
	return Overwrite{To: row(to).Batch(), From: row(from).Batch()}
}

func TestACancelledCallCommitsNothing(t *testing.T) {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(errCancelled)
	call, to := &Call{ctx: ctx, options: Options{Threads: 2}}, []byte{1, 2}
	require.ErrorIs(t, call.Commit(overwriteOf(to, []byte{3, 4})), errCancelled)
	assert.Equal(t, []byte{1, 2}, to)
}

// cancelledOnceWritten is a context that is cancelled from the moment that a byte is no longer zero.
type cancelledOnceWritten struct {
	context.Context
	cancel  context.CancelFunc
	watched *byte
}

func (c cancelledOnceWritten) Done() <-chan struct{} {
	if *c.watched != 0 {
		c.cancel()
	}
	return c.Context.Done()
}

func TestACommitThatHasBegunIgnoresCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	first, second := []byte{0}, []byte{0}
	call := &Call{ctx: cancelledOnceWritten{ctx, cancel, &first[0]}, options: Options{Threads: 1}}
	require.NoError(t, call.Commit(overwriteOf(first, []byte{1}), overwriteOf(second, []byte{2})))
	assert.Equal(t, []byte{1, 2}, append(first, second...))
}
