package handle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type counted struct{ closed int }

func (c *counted) Close() { c.closed++ }

type other struct{ counted }

func TestAnObjectIsClosedOnceAfterItsLastUse(t *testing.T) {
	object := &counted{}
	h := New(object)
	found, release := Acquire[*counted](h)
	require.Same(t, object, found)

	assert.True(t, Destroy[*counted](h))
	assert.False(t, Destroy[*counted](h))
	_, late := Acquire[*counted](h)
	assert.Nil(t, late)
	assert.Zero(t, object.closed)

	release()
	assert.Equal(t, 1, object.closed)
	assert.NotEqual(t, h, New(object), "a stale handle must not come to stand for a new object")
}

func TestAHandleOfAnotherKindIsNotFollowed(t *testing.T) {
	first, second := &counted{}, &other{}
	h := New(first)
	_, release := Acquire[*other](h)
	assert.Nil(t, release)
	assert.False(t, Destroy[*other](h))

	NewAt(h, second) // an address that happens to equal a serial number
	assert.True(t, Destroy[*other](h))
	assert.Equal(t, [2]int{0, 1}, [2]int{first.closed, second.closed})
}
