package pairs

import "golang.org/x/sys/cpu"

// The block shapes are those of the generator: two vectors wide, and as high as the registers allow.
func vectorKernels[T Float]() []Kernel[T] {
	var wide []Kernel[float64]
	var narrow []Kernel[float32]
	if cpu.X86.HasAVX512F {
		wide = append(wide, Kernel[float64]{"AVX-512", 8, 16, 14e9, squares64AVX512, roots64AVX512})
		narrow = append(narrow, Kernel[float32]{"AVX-512", 8, 32, 28e9, squares32AVX512, roots32AVX512})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		wide = append(wide, Kernel[float64]{"AVX2", 4, 8, 9e9, squares64AVX2, roots64AVX2})
		narrow = append(narrow, Kernel[float32]{"AVX2", 4, 16, 18e9, squares32AVX2, roots32AVX2})
	}
	if kernels, ok := any(wide).([]Kernel[T]); ok {
		return kernels
	}
	return any(narrow).([]Kernel[T])
}
