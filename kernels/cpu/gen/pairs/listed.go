package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// listed writes a Listed, for AVX2. Each lane is a pair, as in a Sum, so 16 bytes of each row are transposed at a time.
func listed(m machine, t term) {
	declare(m, t.name+"Listed", "func(x, y *byte, xs, ys []int, weights, sums []float%[1]d, depth int, a, b float%[1]d)", "a Listed")
	const group, stretch = 8, 16 // pairs; bytes
	lanes, columns := m.bytes/m.element, stretch/m.element
	xs, ys := Load(Param("xs").Base(), GP64()), Load(Param("ys").Base(), GP64())
	sums, pairs := Load(Param("sums").Base(), GP64()), Load(Param("sums").Len(), GP64())
	mask := XMM()
	VMOVUPS(m.tailMask(Load(Param("depth"), GP64()), columns, 0), mask)

	Label("group")
	x, y := Load(Param("x"), GP64()), Load(Param("y"), GP64())
	weights, left := Load(Param("weights").Base(), GP64()), Load(Param("depth"), GP64())
	totals := make([]vector, group/lanes)
	for i := range totals {
		totals[i] = m.zero()
	}
	addColumns := func(masked bool) {
		gather := func(base, offsets reg.Register, first int) []vector {
			at := func(pair int) Mem {
				offset := GP64()
				MOVQ(Mem{Base: offsets, Disp: 8 * pair}, offset)
				return Mem{Base: base, Index: offset, Scale: 1}
			}
			rows := make([]vector, columns)
			for i := range rows {
				var upper Op = at(first + columns + i)
				if masked {
					rows[i] = m.zero() // avo would take its upper half for live from the start
					loaded := XMM()
					VMASKMOVPS(upper, mask, loaded)
					VMASKMOVPS(at(first+i), mask, rows[i].AsX())
					upper = loaded
				} else {
					rows[i] = m.vector()
					VBROADCASTF128(at(first+i), rows[i])
				}
				VINSERTF128(U8(1), upper, rows[i], rows[i])
			}
			return m.transposeHalves(rows)
		}
		for i, total := range totals {
			ofX, ofY := gather(x, xs, i*lanes), gather(y, ys, i*lanes)
			for k := range columns {
				o := operands{sum: total, x: ofX[k], y: ofY[k]}
				if !t.unweighted {
					o.weight = m.broadcast(Mem{Base: weights, Disp: k * m.element})
				}
				t.add(m, o)
			}
		}
	}

	Label("columns")
	CMPQ(left, U8(columns))
	JLT(LabelRef("tail"))
	addColumns(false)
	for _, pointer := range []reg.Register{x, y, weights} {
		ADDQ(U8(stretch), pointer)
	}
	SUBQ(U8(columns), left)
	JMP(LabelRef("columns"))
	Label("tail")
	TESTQ(left, left)
	JZ(LabelRef("store"))
	addColumns(true)

	Label("store")
	for i, total := range totals {
		VMOVUPS(total, Mem{Base: sums, Disp: i * m.bytes})
	}
	ADDQ(U8(8*group), xs)
	ADDQ(U8(8*group), ys)
	ADDQ(U8(m.element*group), sums)
	SUBQ(U8(group), pairs)
	JGT(LabelRef("group"))
	VZEROUPPER()
	RET()
}

// transposeHalves transposes the square that the lower halves of some vectors make, and likewise the upper.
func (m machine) transposeHalves(rows []vector) []vector {
	wide := machine{m.name, m.bytes, 8}
	low := func(m machine, a, b vector) vector { return m.apply(VUNPCKLPS, VUNPCKLPD, b, a) }
	high := func(m machine, a, b vector) vector { return m.apply(VUNPCKHPS, VUNPCKHPD, b, a) }
	a, b := low(m, rows[0], rows[1]), high(m, rows[0], rows[1])
	if m == wide {
		return []vector{a, b}
	}
	c, d := low(m, rows[2], rows[3]), high(m, rows[2], rows[3])
	return []vector{low(wide, a, c), high(wide, a, c), low(wide, b, d), high(wide, b, d)}
}
