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
	integers := func(name string, size int, load func(...Op)) { widen(name, name, "Integers", size, load, VCVTDQ2PD) }
	integers("int8", 1, VPMOVSXBD)
	integers("uint8", 1, VPMOVZXBD)
	integers("int16", 2, VPMOVSXWD)
	integers("uint16", 2, VPMOVZXWD)
	integers("int32", 4, VMOVUPS)
	widen("float16", "uint16", "Halves", 2, VCVTPH2PS, VCVTPS2PD)
	singles("singles", "uint16", "Singles", 2, VCVTPH2PS)
	bytes := func(name string, load func(...Op)) {
		singles(name+"Singles", name, "Bytes", 1, func(o ...Op) { load(o...); VCVTDQ2PS(o[1], o[1]) })
	}
	bytes("int8", VPMOVSXBD)
	bytes("uint8", VPMOVZXBD)
	Generate()
}

// singles takes the instructions that load eight values as float32.
func singles(name, element, twin string, size int, load func(...Op)) {
	loop(name+"AVX2", "float32", element, twin, 4, size, func(to, from Mem) {
		for first := 0; first < step; first += 8 {
			v := YMM()
			load(from.Offset(size*first), v)
			VMOVUPS(v, to.Offset(4*first))
		}
	})
}

// widen takes the instruction that loads four values in 32 bits each, and the one that converts those.
func widen(name, element, twin string, size int, load, convert func(...Op)) {
	loop(name+"AVX2", "float64", element, twin, 8, size, func(to, from Mem) {
		for first := 0; first < step; first += 4 {
			narrow, wide := XMM(), YMM()
			load(from.Offset(size*first), narrow)
			convert(narrow, wide)
			VMOVUPD(wide, to.Offset(8*first))
		}
	})
}

// loop writes a routine whose body converts a step of values.
func loop(name, toType, fromType, twin string, toSize, fromSize int, body func(to, from Mem)) {
	TEXT(name, NOSPLIT, "func(to []"+toType+", from []"+fromType+")")
	Pragma("noescape")
	Doc(name + " is " + twin + ", for a positive multiple of 16 values.")
	to, left := Load(Param("to").Base(), GP64()), Load(Param("to").Len(), GP64())
	from := Load(Param("from").Base(), GP64())
	Label("values")
	body(Mem{Base: to}, Mem{Base: from})
	ADDQ(U32(fromSize*step), from)
	ADDQ(U32(toSize*step), to)
	SUBQ(U8(step), left)
	JGT(LabelRef("values"))
	VZEROUPPER()
	RET()
}
