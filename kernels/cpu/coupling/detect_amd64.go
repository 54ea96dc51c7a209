package coupling

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func vectorKernels() (found []kernel) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F {
		found = append(found, kernel{
			"AVX-512", 160e9, routines(productsDoubleAVX512, powersDoubleAVX512), routines(productsSingleAVX512, powersSingleAVX512),
		})
	}
	return append(found, kernel{
		"AVX2", 100e9, routines(productsDoubleAVX2, powersDoubleAVX2), routines(productsSingleAVX2, powersSingleAVX2),
	})
}

// routines adapts assembly, which takes the terms as a pointer to the first.
func routines[T Float](products, powers func(terms, x, y, z *T, weights []T)) [2]Routine[T] {
	return *(*[2]Routine[T])(unsafe.Pointer(&[2]func(terms, x, y, z *T, weights []T){products, powers}))
}
