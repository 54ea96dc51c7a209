// Command widen writes the assembly of package widen.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

//go:generate go run . -out ../../widen/widen_amd64.s -stubs ../../widen/widen_amd64.go -pkg widen

// step is widen.step.
const step = 16

func main() {
	widen("int8", 1, VPMOVSXBD)
	widen("uint8", 1, VPMOVZXBD)
	widen("int16", 2, VPMOVSXWD)
	widen("uint16", 2, VPMOVZXWD)
	widen("int32", 4, VMOVUPS)
	Generate()
}

// widen takes the instruction that loads four integers as int32.
func widen(integer string, size int, load func(...Op)) {
	name := integer + "AVX2"
	TEXT(name, NOSPLIT, "func(to []float64, from []"+integer+")")
	Pragma("noescape")
	Doc(name + " is Integers, for a positive multiple of 16 values.")
	to, left := Load(Param("to").Base(), GP64()), Load(Param("to").Len(), GP64())
	from := Load(Param("from").Base(), GP64())
	Label("values")
	for first := 0; first < step; first += 4 {
		narrow, wide := XMM(), YMM()
		load(Mem{Base: from, Disp: size * first}, narrow)
		VCVTDQ2PD(narrow, wide)
		VMOVUPD(wide, Mem{Base: to, Disp: 8 * first})
	}
	ADDQ(U32(size*step), from)
	ADDQ(U32(8*step), to)
	SUBQ(U8(step), left)
	JGT(LabelRef("values"))
	VZEROUPPER()
	RET()
}
