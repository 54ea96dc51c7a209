// Command quicksort writes the assembly of package quicksort.
package main

import (
	"fmt"
	"math/bits"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../../quicksort/quicksort_amd64.s -stubs ../../quicksort/quicksort_amd64.go -pkg quicksort

// mostVectors in a network leave half the registers for its intermediate values.
const vectorBytes, mostVectors = 32, 8

// word is a signed integer of 4 or 8 bytes, and the instructions for vectors of it.
type word struct {
	size                           int
	greater, unpackLow, unpackHigh func(...Op)
	signs                          func(from, to Op)
}

func (w word) lanes() int   { return vectorBytes / w.size }
func (w word) name() string { return fmt.Sprintf("int%d", 8*w.size) }

func main() {
	for _, w := range []word{
		{4, func(o ...Op) { VPCMPGTD(o...) }, VPUNPCKLDQ, VPUNPCKHDQ, VMOVMSKPS},
		{8, func(o ...Op) { VPCMPGTQ(o...) }, VPUNPCKLQDQ, VPUNPCKHQDQ, VMOVMSKPD},
	} {
		permutations := w.permutations()
		w.partition(permutations)
		w.filter(permutations)
		w.networks()
	}
	Generate()
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

// permutations has, for each set of lanes, the order of a vector's eight double words that puts those lanes first.
func (w word) permutations() Mem {
	table := GLOBL(w.name()+"Permutations", RODATA|NOPTR)
	for set := range 1 << w.lanes() {
		var first, last []byte
		for part := range byte(8) {
			if set>>(int(part)*4/w.size)&1 != 0 {
				first = append(first, part)
			} else {
				last = append(last, part)
			}
		}
		var entry uint64
		for i, part := range slices.Concat(first, last) {
			entry |= uint64(part) << (8 * i)
		}
		DATA(8*set, U64(entry))
	}
	return table
}

// grouped returns a vector with some of its lanes first, and how many those are.
func (w word) grouped(table reg.Register, words reg.VecVirtual, set reg.GPVirtual) (reg.VecVirtual, reg.GPVirtual) {
	order := YMM()
	VPMOVZXBD(Mem{Base: table, Index: set, Scale: 8}, order)
	VPERMD(words, order, words)
	POPCNTQ(set, set)
	return words, set
}

func (w word) spread(name string) reg.VecVirtual {
	vector := YMM()
	VMOVQ(param(name), vector.AsX())
	map[int]func(...Op){4: VPBROADCASTD, 8: VPBROADCASTQ}[w.size](vector.AsX(), vector)
	return vector
}

func (w word) below(words, limit reg.VecVirtual) reg.GPVirtual {
	marks, set := YMM(), GP64()
	w.greater(words, limit, marks)
	w.signs(marks, set.As32())
	return set
}

func (w word) scaled(base, index reg.Register) Mem {
	return Mem{Base: base, Index: index, Scale: uint8(w.size)}
}

// eachVector visits those that start before an end, at least one.
func eachVector(from, end reg.Register, visit func(reg.VecVirtual)) {
	Label("vector")
	visit(load(Mem{Base: from}, 1)[0])
	ADDQ(U8(vectorBytes), from)
	CMPQ(from, end)
	JB(LabelRef("vector"))
}

func (w word) returnWordsUpTo(cursor reg.Register) {
	SUBQ(param("to"), cursor)
	SHRQ(U8(bits.TrailingZeros(uint(w.size))), cursor)
	Store(cursor, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// partition stores each vector, with its lesser words first, at both ends of the room that is left. The words beyond a
// whole number of vectors go first, so that the last vector can fill that room exactly.
func (w word) partition(permutations Mem) {
	name := fmt.Sprintf("partition%dAVX2", 8*w.size)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(to *%[1]s, room int, from *%[1]s, count int, pivot int64, ahead int) int", w.name()))
	Pragma("noescape")
	Doc(name + " is partition for at least two vectors.")
	left, from, count, pivot := param("to"), param("from"), param("count"), w.spread("pivot")
	table, right, end, allowed := GP64(), GP64(), GP64(), GP64()
	LEAQ(permutations, table)
	LEAQ(w.scaled(left, param("room")).Offset(-vectorBytes), right)
	store := func(words reg.VecVirtual, lesser reg.GPVirtual) {
		VMOVDQU(words, Mem{Base: left})
		VMOVDQU(words, Mem{Base: right})
		LEAQ(w.scaled(left, lesser), left)
		LEAQ(w.scaled(right, lesser).Offset(-vectorBytes), right)
	}

	Comment("The low lanes of the last vector count as greater, and are then given back.")
	repeated := GP64()
	MOVQ(count, repeated)
	NEGQ(repeated)
	ANDQ(U8(w.lanes()-1), repeated)
	MOVQ(I32(-1), allowed)
	SHLXQ(repeated, allowed, allowed)
	LEAQ(w.scaled(from, count).Offset(-vectorBytes), end)
	last := load(Mem{Base: end}, 1)[0]
	set := w.below(last, pivot)
	ANDQ(allowed, set)
	store(w.grouped(table, last, set))
	LEAQ(w.scaled(right, repeated), right)

	ahead := param("ahead")
	eachVector(from, end, func(words reg.VecVirtual) {
		PREFETCHT0(w.scaled(from, ahead))
		store(w.grouped(table, words, w.below(words, pivot)))
	})
	w.returnWordsUpTo(left)
}

func (w word) filter(permutations Mem) {
	name := fmt.Sprintf("filter%dAVX2", 8*w.size)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(to, from *%s, count int, mask, flip, limit int64) int", w.name()))
	Pragma("noescape")
	Doc(name + " is Filter for whole vectors, at least one.")
	to, from, mask, flip, limit := param("to"), param("from"), w.spread("mask"), w.spread("flip"), w.spread("limit")
	table, end := GP64(), GP64()
	LEAQ(permutations, table)
	LEAQ(w.scaled(from, param("count")), end)
	eachVector(from, end, func(words reg.VecVirtual) {
		tested := YMM()
		VPAND(mask, words, tested)
		VPXOR(flip, tested, tested)
		words, kept := w.grouped(table, words, w.below(tested, limit))
		VMOVDQU(words, Mem{Base: to})
		LEAQ(w.scaled(to, kept), to)
	})
	w.returnWordsUpTo(to)
}
