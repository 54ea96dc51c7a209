//go:build !cuda

package nvrtc

import "errors"

func load(string) (*Compiler, error) {
	return nil, errors.New("this copy of cuferry was built for the CPU alone")
}
