package radix

import "unsafe"

// Number sets to[i] = first + i for that many rows, of 4 or 8 bytes.
func Number(to Column, first, rows int) {
	if to.Size == 4 {
		number[uint32](to, first, rows)
	} else {
		number[uint64](to, first, rows)
	}
}

func number[T element](to Column, first, rows int) {
	for i := range rows {
		*at[T](to.Base, i*to.Stride) = T(first + i)
	}
}

// Scatter sets to[places[i]] = from[i].
func Scatter(to, from Column, places []uint64) {
	done := scatterAhead(to, from, places)
	from, places = from.From(done), places[done:]
	switch to.Size {
	case 1:
		scatter[uint8](to, from, places)
	case 2:
		scatter[uint16](to, from, places)
	case 4:
		scatter[uint32](to, from, places)
	default:
		scatter[uint64](to, from, places)
	}
}

func scatter[T element](to, from Column, places []uint64) {
	for i, place := range places {
		*at[T](to.Base, int(place)*to.Stride) = *at[T](from.Base, i*from.Stride)
	}
}

// Gather sets to[i] = from[the low half of order[i]], where from is dense.
func Gather(to Column, from unsafe.Pointer, order []uint64) {
	switch to.Size {
	case 1:
		gather[uint8](to, from, order)
	case 2:
		gather[uint16](to, from, order)
	case 4:
		gather[uint32](to, from, order)
	default:
		gather[uint64](to, from, order)
	}
}

//go:noinline
func gather[T element](to Column, from unsafe.Pointer, order []uint64) {
	for i, word := range order {
		*at[T](to.Base, i*to.Stride) = *at[T](from, int(uint32(word))*int(unsafe.Sizeof(T(0))))
	}
}
