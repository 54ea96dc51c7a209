package main

// #include <stdlib.h>
import "C"

import "unsafe"

// getenv sees what the host has set since loading, which os.Getenv does not.
func getenv(name string) string {
	terminated := append([]byte(name), 0)
	return C.GoString(C.getenv((*C.char)(unsafe.Pointer(&terminated[0]))))
}
