package fft

import "golang.org/x/sys/cpu"

func vectorKernels() (found []*kernel) {
	if cpu.X86.HasAVX512F {
		found = append(found, &kernel{
			"AVX-512", 3, 8e9,
			routines{[2]passFunc{forward2AVX512, forward4AVX512}, forwardLeavesAVX512},
			routines{[2]passFunc{inverse2AVX512, inverse4AVX512}, inverseLeavesAVX512},
			multiplyAVX512, multiplyAddAVX512,
		})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		found = append(found, &kernel{
			"AVX2", 2, 4.5e9,
			routines{[2]passFunc{forward2AVX2, forward4AVX2}, forwardLeavesAVX2},
			routines{[2]passFunc{inverse2AVX2, inverse4AVX2}, inverseLeavesAVX2},
			multiplyAVX2, multiplyAddAVX2,
		})
	}
	return found
}
