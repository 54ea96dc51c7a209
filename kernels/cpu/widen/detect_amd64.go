package widen

import "golang.org/x/sys/cpu"

// Every processor that has AVX2 and FMA has F16C too.
var hasF16C = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// vectorIntegers returns how many of the first values it has converted.
func vectorIntegers[T Integer](to []float64, from []T) int {
	if to = to[:len(to)/step*step]; len(to) == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	switch from := any(from).(type) {
	case []int8:
		int8AVX2(to, from)
	case []uint8:
		uint8AVX2(to, from)
	case []int16:
		int16AVX2(to, from)
	case []uint16:
		uint16AVX2(to, from)
	case []int32:
		int32AVX2(to, from)
	}
	return len(to)
}

// vectorHalves is the same for Halves.
func vectorHalves(to []float64, from []uint16) int {
	if to = to[:len(to)/step*step]; len(to) == 0 || !hasF16C {
		return 0
	}
	float16AVX2(to, from)
	return len(to)
}

func vectorSingles(to []float32, from []uint16) int {
	if to = to[:len(to)/step*step]; len(to) == 0 || !hasF16C {
		return 0
	}
	singlesAVX2(to, from)
	return len(to)
}

func vectorBytes[T int8 | uint8](to []float32, from []T) int {
	if to = to[:len(to)/step*step]; len(to) == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	if signed, ok := any(from).([]int8); ok {
		int8SinglesAVX2(to, signed)
	} else {
		uint8SinglesAVX2(to, any(from).([]uint8))
	}
	return len(to)
}
