package bits

import (
	"math"

	"golang.org/x/sys/cpu"
)

func vectorKernels() (kernels []Kernel) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPOPCNTDQ {
		kernels = append(kernels, Kernel{"AVX-512", 30e9, countAVX512})
	}
	if cpu.X86.HasAVX2 {
		kernels = append(kernels, Kernel{"AVX2", 10e9, countAVX2})
	}
	return kernels
}

// vectorPack packs that many whole words of contiguous rows, and reports whether it could.
func vectorPack(to []uint32, pitch int, from Rows, words int) bool {
	if !cpu.X86.HasAVX2 {
		return false
	}
	_ = to[(from.Rows-1)*pitch+words-1]
	element := uint64(math.MaxUint64) >> (64 - 8*from.Size)
	routine := [...]func(*uint32, int, *byte, int, int, int, uint64){1: pack8AVX2, 2: pack16AVX2, 4: pack32AVX2, 8: pack64AVX2}[from.Size]
	routine(&to[0], 4*pitch, (*byte)(from.Base), from.RowStride, from.Rows, words, from.Mask&element*(math.MaxUint64/element))
	return true
}

// vectorLength returns how many of some counts vectorRatios and vectorYule can take.
func vectorLength(counts []float64) int {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return 0
	}
	return len(counts) &^ 3
}

var vectorRatios, vectorYule = ratiosAVX2, yuleAVX2
