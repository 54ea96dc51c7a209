//go:build !cuda

package driver

import "cuferry/core/status"

// Open reports that this build cannot use a GPU.
func Open() (Driver, error) {
	return nil, status.Errorf(status.NoDriver,
		"this copy of cuferry was built for the CPU alone. Rebuild it where NVRTC 12 can be found or fetched.")
}
