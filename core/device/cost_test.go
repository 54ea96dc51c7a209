package device

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThreadsShareAllButTheSerialSeconds(t *testing.T) {
	cost := Cost{CPUSeconds: 10, SerialSeconds: 2}
	assert.InDelta(t, 10, cost.OnCPU(1), 0.01)
	assert.InDelta(t, 3, cost.OnCPU(8), 0.01)
}
