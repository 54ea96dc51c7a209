// Command pairs writes the assembly of package pairs.
package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../../pairs/pairs_amd64.s -stubs ../../pairs/pairs_amd64.go -pkg pairs

// xPitch is pairs.XPitch.
const xPitch = 256 + 16

func main() {
	for _, m := range []machine{{"AVX2", 32, 4}, {"AVX2", 32, 8}, {"AVX512", 64, 4}, {"AVX512", 64, 8}} {
		for _, t := range terms {
			if rows := t.rows[m.name]; rows > 0 {
				sum(m, t, rows)
			}
			if m.name == "AVX2" && slices.Contains(listedTerms, t.name) {
				listed(m, t)
			}
		}
		roots(m)
		if m.name == "AVX2" {
			skip(m)
			within(m)
			pack(m)
			outside(m)
			finish(m)
		}
	}
	arcs(double)
	moments(double)
	byNumber("divide", "Divide", double.div)
	byNumber("subtract", "Subtract", double.sub)
	byNumber("logs", "Logs", func(values, divisor Op) vector { return double.log(double.div(values, divisor)) })
	byNumber("gaussians", "Gaussians", func(values, scale Op) vector {
		scaled := double.mul(values, scale)
		return double.exp(double.mul(double.mul(scaled, double.number(-0.5)), scaled))
	})
	products(machine{"AVX2", 32, 4}, 8, 1)
	products(machine{"AVX2", 32, 4}, 6, 2)
	products(machine{"AVX512", 64, 4}, 8, 2)
	Generate()
}

func declare(m machine, routine, arguments, doc string) {
	name := fmt.Sprintf("%s%d%s", routine, 8*m.element, m.name)
	TEXT(name, NOSPLIT, fmt.Sprintf(arguments, 8*m.element))
	Pragma("noescape")
	Doc(name + " is " + doc + ".")
}

func sum(m machine, t term, rows int) {
	declare(m, t.name, "func(x, y, weights, scales, sums []float%[1]d, pitch, blocks, depth int, a, b float%[1]d)",
		fmt.Sprintf("a Sum, for a block of %d x %d pairs", rows, 2*m.bytes/m.element))
	x, sums := Load(Param("x").Base(), GP64()), Load(Param("sums").Base(), GP64())
	pitch, blocks := Load(Param("pitch"), GP64()), Load(Param("blocks"), GP64())
	depth, weights := Load(Param("depth"), GP64()), Load(Param("weights").Base(), GP64())
	scales := Load(Param("scales").Base(), GP64())
	nextRow := func(row reg.Register) { LEAQ(Mem{Base: row, Index: pitch, Scale: uint8(m.element)}, row) }

	block := func(label string, rows int) {
		totals := make([][2]vector, rows)
		for i := range totals {
			totals[i] = [2]vector{m.zero(), m.zero()}
		}
		y, k := Load(Param("y").Base(), GP64()), GP64()
		XORQ(k, k)

		Label(label)
		strip := [2]vector{m.load(Mem{Base: y}), m.load(Mem{Base: y, Disp: m.bytes})}
		var weight vector
		if !t.unweighted {
			weight = m.broadcast(Mem{Base: weights, Index: k, Scale: uint8(m.element)})
		}
		for i, row := range totals {
			value := m.broadcast(Mem{Base: x, Index: k, Scale: uint8(m.element), Disp: i * xPitch * m.element})
			for j, total := range row {
				t.add(m, operands{total, value, strip[j], weight, Mem{Base: scales, Disp: j * m.bytes}})
			}
		}
		ADDQ(U32(2*m.bytes), y)
		INCQ(k)
		CMPQ(k, depth)
		JLT(LabelRef(label))

		for _, row := range totals {
			for j, total := range row {
				VMOVUPS(total, Mem{Base: sums, Disp: j * m.bytes})
			}
			nextRow(sums)
		}
		nextRow(scales) // only terms with blocks of one row read them
		ADDQ(U32(rows*xPitch*m.element), x)
	}

	if t.name == "squares" && m.name == "AVX2" {
		// Three blocks go as two of six rows. Those fill the registers, and are a tenth faster where subtractions have pipes
		// of their own, as in AMD's Zen.
		Label("three")
		CMPQ(blocks, U8(3))
		JLT(LabelRef("block"))
		block("upperColumn", 3*rows/2)
		block("lowerColumn", 3*rows/2)
		SUBQ(U8(3), blocks)
		JNZ(LabelRef("three"))
		VZEROUPPER()
		RET()
	}
	Label("block")
	block("column", rows)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}

func roots(m machine) {
	declare(m, "roots", "func(values []float%d)", "roots")
	values, left := Load(Param("values").Base(), GP64()), Load(Param("values").Len(), GP64())
	Label("vector")
	VMOVUPS(m.apply(VSQRTPS, VSQRTPD, Mem{Base: values}), Mem{Base: values})
	ADDQ(U32(m.bytes), values)
	SUBQ(U32(m.bytes/m.element), left)
	JGT(LabelRef("vector"))
	VZEROUPPER()
	RET()
}

func skip(m machine) {
	declare(m, "skip", "func(values []float%[1]d, limit float%[1]d) int", "skip, but stops at the last whole pair of vectors")
	values, last := Load(Param("values").Base(), GP64()), Load(Param("values").Len(), GP64())
	limit, at, found, step := m.parameter("limit"), GP64(), GP32(), U32(2*m.bytes/m.element)
	XORQ(at, at)
	SUBQ(step, last)
	JLT(LabelRef("done"))
	Label("vectors")
	within := func(offset int) vector {
		return m.compare(notBelow, limit, Mem{Base: values, Index: at, Scale: uint8(m.element), Disp: offset})
	}
	VMOVMSKPS(m.or(within(0), within(m.bytes)), found)
	TESTL(found, found)
	JNZ(LabelRef("done"))
	ADDQ(step, at)
	CMPQ(at, last)
	JLE(LabelRef("vectors"))
	Label("done")
	Store(at, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func within(m machine) {
	declare(m, "within", "func(values []float%[1]d, limit float%[1]d) uint64", "within, for exactly 64 values")
	values, limit, all := Load(Param("values").Base(), GP64()), m.parameter("limit"), GP64()
	XORQ(all, all)
	for first := 0; first < 64; first += m.bytes / m.element {
		marks := m.marks(notBelow, limit, Mem{Base: values, Disp: first * m.element})
		SHLQ(U8(first), marks)
		ORQ(marks, all)
	}
	Store(all, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
