package quicksort

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Vectorised says that these sorts are faster than counting.
var Vectorised = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

func first[To, T Word](words []T) *To { return (*To)(unsafe.Pointer(unsafe.SliceData(words))) }

// partition is plainPartition, and prefetches as many words as it reads, from that many places further on.
func partition[T Word](to, from []T, pivot T, ahead int) int {
	switch {
	case !Vectorised || len(from) < 16:
		return plainPartition(to, from, pivot)
	case unsafe.Sizeof(pivot) == 4:
		return partition32AVX2(first[int32](to), len(to), first[int32](from), len(from), int64(pivot), ahead)
	default:
		return partition64AVX2(first[int64](to), len(to), first[int64](from), len(from), int64(pivot), ahead)
	}
}

func vectorFilter[T Word](to, from []T, mask, flip, limit T) (count, done int) {
	switch done = len(from) &^ 7; {
	case !Vectorised || done == 0:
		return 0, 0
	case unsafe.Sizeof(mask) == 4:
		return filter32AVX2(first[int32](to), first[int32](from), done, int64(mask), int64(flip), int64(limit)), done
	default:
		return filter64AVX2(first[int64](to), first[int64](from), done, int64(mask), int64(flip), int64(limit)), done
	}
}

func sortFew[T Word](to, from []T) {
	switch {
	case !Vectorised:
		plainSortFew(to, from)
	case unsafe.Sizeof(T(0)) == 4:
		network32AVX2(first[int32](to), first[int32](from), len(from))
	default:
		network64AVX2(first[int64](to), first[int64](from), len(from))
	}
}
