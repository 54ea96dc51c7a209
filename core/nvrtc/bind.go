//go:build cuda

package nvrtc

/*
#cgo linux LDFLAGS: -ldl
#cgo werror CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#include <stdlib.h>
#include "bind.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unsafe"
)

func load(file string) (*Compiler, error) {
	name := C.CString(file)
	defer C.free(unsafe.Pointer(name))
	var why [512]C.char
	bound := new(C.compiler)
	if C.open_compiler(name, bound, &why[0], C.size_t(len(why))) != 0 {
		return nil, errors.New(C.GoString(&why[0]))
	}
	c := &Compiler{Major: int(bound.major), Minor: int(bound.minor)}
	for _, target := range bound.targets[:bound.target_count] {
		c.targets = append(c.targets, int(target))
	}
	c.run = func(source string, options []string) (Output, error) { return run(bound, source, options) }

	// NVRTC opens its built-ins by bare name, which in a wheel finds them only if they are loaded already.
	folder := filepath.Dir(C.GoString(bound.file))
	builtins := C.CString(filepath.Join(folder, fmt.Sprintf("libnvrtc-builtins.so.%d.%d", c.Major, c.Minor)))
	defer C.free(unsafe.Pointer(builtins))
	C.preload(builtins)
	return c, nil
}

func run(bound *C.compiler, source string, options []string) (Output, error) {
	texts := make([]*C.char, 1+len(options))
	for i, text := range append([]string{source}, options...) {
		texts[i] = C.CString(text)
		defer C.free(unsafe.Pointer(texts[i]))
	}
	var made C.compilation
	failure := C.run_compiler(bound, texts[0], &texts[1], C.int(len(options)), &made)
	take := func(product int) string {
		defer C.free(unsafe.Pointer(made.products[product]))
		return strings.Clone(unsafe.String((*byte)(unsafe.Pointer(made.products[product])), made.bytes[product]))
	}
	log, output := take(C.COMPILER_LOG), Output{PTX: take(C.COMPILER_PTX), Cubin: take(C.COMPILER_CUBIN)}
	if failure != nil {
		return Output{}, fmt.Errorf("%s\n%s", C.GoString(failure), Abridge(log))
	}
	return output, nil
}
