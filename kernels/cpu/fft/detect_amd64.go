package fft

import "golang.org/x/sys/cpu"

func vectorKernels() (double []*kernel[float64], single []*kernel[float32]) {
	if cpu.X86.HasAVX512F {
		double = append(double, &kernel[float64]{
			"AVX-512", 3, 8e9,
			routines[float64]{forward2AVX512, forward4AVX512, forwardLeavesAVX512},
			routines[float64]{inverse2AVX512, inverse4AVX512, inverseLeavesAVX512},
			multiplyAVX512, multiplyAddAVX512,
		})
		single = append(single, &kernel[float32]{
			"AVX-512", 4, 14e9,
			routines[float32]{forward2AVX512Single, forward4AVX512Single, forwardLeavesAVX512Single},
			routines[float32]{inverse2AVX512Single, inverse4AVX512Single, inverseLeavesAVX512Single},
			multiplyAVX512Single, multiplyAddAVX512Single,
		})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		double = append(double, &kernel[float64]{
			"AVX2", 2, 4.5e9,
			routines[float64]{forward2AVX2, forward4AVX2, forwardLeavesAVX2},
			routines[float64]{inverse2AVX2, inverse4AVX2, inverseLeavesAVX2},
			multiplyAVX2, multiplyAddAVX2,
		})
		single = append(single, &kernel[float32]{
			"AVX2", 3, 8e9,
			routines[float32]{forward2AVX2Single, forward4AVX2Single, forwardLeavesAVX2Single},
			routines[float32]{inverse2AVX2Single, inverse4AVX2Single, inverseLeavesAVX2Single},
			multiplyAVX2Single, multiplyAddAVX2Single,
		})
		// For lengths 16 and 32, which fill no square of the wider vectors.
		single = append(single, &kernel[float32]{
			"FMA", 2, 4.5e9,
			routines[float32]{forward2FMASingle, forward4FMASingle, forwardLeavesFMASingle},
			routines[float32]{inverse2FMASingle, inverse4FMASingle, inverseLeavesFMASingle},
			multiplyFMASingle, multiplyAddFMASingle,
		})
	}
	return double, single
}
