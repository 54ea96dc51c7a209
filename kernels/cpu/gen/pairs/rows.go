package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// rowStep is pairs.rowStep.
const rowStep = 16

func outside(m machine) {
	declare(m, "outside", "func(values []float%[1]d, least, most float%[1]d) uint64", "AnyOutside, as marks, for whole steps")
	const below, atLeast = 1, 13 // predicates that fail for NaN
	values, left := Load(Param("values").Base(), GP64()), Load(Param("values").Len(), GP64())
	least, most, zero, found := m.parameter("least"), m.parameter("most"), m.zero(), m.zero()
	Label("step")
	for offset := 0; offset < rowStep*m.element; offset += m.bytes {
		size := m.abs(m.load(Mem{Base: values, Disp: offset}))
		counts := m.and(m.compare(below, zero, size), m.compare(below, size, m.number(math.Inf(1))))
		VORPS(m.and(counts, m.or(m.compare(below, size, least), m.compare(atLeast, size, most))), found, found)
	}
	ADDQ(U32(rowStep*m.element), values)
	SUBQ(U8(rowStep), left)
	JGT(LabelRef("step"))
	Store(m.marks(unordered, found, found), ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func divide(m machine) {
	declare(m, "divide", "func(values []float%[1]d, divisor float%[1]d)", "Divide, for whole steps")
	values, left := Load(Param("values").Base(), GP64()), Load(Param("values").Len(), GP64())
	divisor := m.parameter("divisor")
	Label("vector")
	VMOVUPS(m.div(m.load(Mem{Base: values}), divisor), Mem{Base: values})
	ADDQ(U32(m.bytes), values)
	SUBQ(U32(m.bytes/m.element), left)
	JGT(LabelRef("vector"))
	VZEROUPPER()
	RET()
}
