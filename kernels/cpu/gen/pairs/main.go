// Command pairs writes the assembly of package pairs.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../../pairs/pairs_amd64.s -stubs ../../pairs/pairs_amd64.go -pkg pairs

// xPitch is pairs.XPitch.
const xPitch = 256 + 16

// An instructionSet's block is two vectors wide. Its rows give enough independent sums to hide the latency
// of a multiply-add, and leave registers for two vectors of y, one of x and the differences.
type instructionSet struct {
	name   string
	bytes  int
	rows   int
	vector func() reg.VecVirtual
	zero   func(v reg.VecVirtual)
}

type elementType struct {
	bytes                            int
	broadcast, subtract, fused, root func(...Op)
}

func main() {
	sets := []instructionSet{
		{"AVX2", 32, 4, YMM, func(v reg.VecVirtual) { VPXOR(v, v, v) }},
		{"AVX512", 64, 8, ZMM, func(v reg.VecVirtual) { VPXORD(v, v, v) }},
	}
	types := []elementType{
		{4, VBROADCASTSS, VSUBPS, VFMADD231PS, VSQRTPS},
		{8, VBROADCASTSD, VSUBPD, VFMADD231PD, VSQRTPD},
	}
	for _, set := range sets {
		for _, element := range types {
			squares(set, element)
			roots(set, element)
		}
	}
	Generate()
}

func declare(routine, arguments string, set instructionSet, element elementType) {
	name := fmt.Sprintf("%s%d%s", routine, 8*element.bytes, set.name)
	TEXT(name, NOSPLIT, fmt.Sprintf(arguments, 8*element.bytes))
	Pragma("noescape")
	Doc(fmt.Sprintf("%s is %s, for a block of %d x %d pairs.", name, routine, set.rows, 2*set.bytes/element.bytes))
}

func squares(set instructionSet, element elementType) {
	declare("squares", "func(x, y, sums []float%d, pitch, blocks, depth int)", set, element)
	x, sums := Load(Param("x").Base(), GP64()), Load(Param("sums").Base(), GP64())
	pitch, blocks := Load(Param("pitch"), GP64()), Load(Param("blocks"), GP64())
	depth := Load(Param("depth"), GP64())

	Label("block")
	totals := make([][2]reg.VecVirtual, set.rows)
	for i := range totals {
		for j := range 2 {
			totals[i][j] = set.vector()
			set.zero(totals[i][j])
		}
	}
	y, k := Load(Param("y").Base(), GP64()), GP64()
	XORQ(k, k)

	Label("column")
	strip := [2]reg.VecVirtual{set.vector(), set.vector()}
	for j, v := range strip {
		VMOVUPS(Mem{Base: y, Disp: j * set.bytes}, v)
	}
	for i, row := range totals {
		value := set.vector()
		element.broadcast(Mem{Base: x, Index: k, Scale: uint8(element.bytes), Disp: i * xPitch * element.bytes}, value)
		for j, total := range row {
			difference := set.vector()
			element.subtract(strip[j], value, difference)
			element.fused(difference, difference, total)
		}
	}
	ADDQ(U32(2*set.bytes), y)
	INCQ(k)
	CMPQ(k, depth)
	JLT(LabelRef("column"))

	for _, row := range totals {
		for j, total := range row {
			VMOVUPS(total, Mem{Base: sums, Disp: j * set.bytes})
		}
		LEAQ(Mem{Base: sums, Index: pitch, Scale: uint8(element.bytes)}, sums)
	}
	ADDQ(U32(set.rows*xPitch*element.bytes), x)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}

func roots(set instructionSet, element elementType) {
	declare("roots", "func(values []float%d)", set, element)
	values, left := Load(Param("values").Base(), GP64()), Load(Param("values").Len(), GP64())
	Label("vector")
	v := set.vector()
	element.root(Mem{Base: values}, v)
	VMOVUPS(v, Mem{Base: values})
	ADDQ(U32(set.bytes), values)
	SUBQ(U32(set.bytes/element.bytes), left)
	JGT(LabelRef("vector"))
	VZEROUPPER()
	RET()
}
