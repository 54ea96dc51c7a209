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

// byNumber writes a routine that combines each value with one number, in place.
func byNumber(name, twin string, combine func(values, number Op) vector) {
	declare(double, name, "func(values []float%[1]d, number float%[1]d)", twin+", for whole vectors")
	number := double.parameter("number")
	eachFour("four", "values", func(at func(string, int) Mem) {
		values := at("values", 8)
		VMOVUPD(combine(double.load(values), number), values)
	})
}

func moments(m machine) {
	declare(m, "moments", "func(sums, squares, centre, values []float%d, pitch, rows int)", "Moments, for whole vectors")
	pitch := Load(Param("pitch"), GP64())
	m.eachVector("columns", "sums", func(at func(string, int) Mem) {
		sums, squares, centre := at("sums", m.element), at("squares", m.element), m.load(at("centre", m.element))
		sum, square, row, left := m.load(sums), m.load(squares), GP64(), Load(Param("rows"), GP64())
		LEAQ(at("values", m.element), row)
		Label("row")
		value := m.sub(m.load(Mem{Base: row}), centre)
		VADDPD(value, sum, sum)
		VADDPD(m.mul(value, value), square, square)
		LEAQ(Mem{Base: row, Index: pitch, Scale: uint8(m.element)}, row)
		DECQ(left)
		JNZ(LabelRef("row"))
		VMOVUPD(sum, sums)
		VMOVUPD(square, squares)
	})
}
