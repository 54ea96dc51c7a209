package radix

import "golang.org/x/sys/cpu"

// vectorRanks is integerRanks for as many whole cache lines of keys as it can take. It returns how many keys it did.
func vectorRanks(ranks []uint64, keys Column, o Order) int {
	lines := len(ranks) * keys.Size / 64
	if !cpu.X86.HasAVX2 || o.Float || keys.Size < 4 || keys.Stride != keys.Size || lines == 0 {
		return 0
	}
	if keys.Size == 4 {
		ranks32AVX2(&ranks[0], (*byte)(keys.Base), lines, o.Flip, o.Mask)
	} else {
		ranks64AVX2(&ranks[0], (*byte)(keys.Base), lines, o.Flip, o.Mask)
	}
	return lines * 64 / keys.Size
}

// scatterAhead is scatter for all but the last rows, whose places it only prefetches. It returns how many it did.
func scatterAhead(to, from Column, places []uint64) int {
	const ahead = 16 // as in the generator
	rows := len(places) - ahead
	if rows <= 0 {
		return 0
	}
	routine := scatterAhead64
	switch to.Size {
	case 1:
		routine = scatterAhead8
	case 2:
		routine = scatterAhead16
	case 4:
		routine = scatterAhead32
	}
	routine((*byte)(to.Base), to.Stride, (*byte)(from.Base), from.Stride, &places[0], rows)
	return rows
}
