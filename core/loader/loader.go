// Package loader opens NVIDIA's shared libraries at run time, so that cuferry links to none of them.
package loader

import "unsafe"

// Library is a shared library that stays loaded for good.
type Library struct {
	// Handle and Find are for C, which gets a function's address as Find(Handle, name).
	Handle, Find unsafe.Pointer
}
