package pipeline

import "cuferry/core/device"

// Features returns those of the lane's own GPU, for a choice between kernels that take the same buffers.
func (l *Lane) Features() Features { return featuresOf([]*device.GPU{l.GPU()}) }
