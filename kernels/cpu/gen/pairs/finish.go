package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// double is the machine in which sums of either type are finished, unless their own gives the same bits.
var double = machine{"AVX2", 32, 8}

// formulas are those of pairs/finish.go in their order, of a sum, the pair's second sum and a constant.
var formulas = []struct {
	name string
	// exact says that the formula rounds at most once, and that its constant fits the sums' type, in which it can so work.
	exact bool
	apply func(m machine, sum vector, second func() vector, constant vector) vector
}{
	{"halves", true, func(m machine, sum vector, _ func() vector, constant vector) vector {
		size := m.abs(sum)
		pick(m, VBLENDVPS, VBLENDVPD)(m.compare(atLeast, size, constant), m.number(4), size, size)
		return m.mul(size, m.number(0.5))
	}},
	{"negatives", true, func(m machine, sum vector, _ func() vector, constant vector) vector {
		return m.and(m.compare(notAtMost, m.abs(sum), constant), m.apply(VXORPS, VXORPD, m.bits(1<<(8*m.element-1)), sum))
	}},
	{"ratios", false, func(m machine, sum vector, second func() vector, _ vector) vector {
		return m.div(m.abs(sum), m.abs(second()))
	}},
	{"shares", false, func(m machine, sum vector, _ func() vector, constant vector) vector {
		return m.min(m.load(m.number(1)), m.div(m.abs(sum), constant))
	}},
}

// eachFour is eachVector of float64.
func eachFour(label, first string, body func(at func(slice string, element int) Mem)) {
	double.eachVector(label, first, body)
}

// eachVector writes a loop over the values of some slices, of which the first gives the length.
func (m machine) eachVector(label, first string, body func(at func(slice string, element int) Mem)) {
	i, count := GP64(), Load(Param(first).Len(), GP64())
	XORQ(i, i)
	Label(label)
	body(func(slice string, element int) Mem {
		return Mem{Base: Load(Param(slice).Base(), GP64()), Index: i, Scale: uint8(element)}
	})
	ADDQ(U8(m.bytes/m.element), i)
	CMPQ(i, count)
	JLT(LabelRef(label))
	VZEROUPPER()
	RET()
}

func (m machine) widened(from Mem) vector {
	return double.apply(nil, pick(m, VCVTPS2PD, VMOVUPD), from)
}

func (m machine) storeRounded(values vector, to Mem) {
	if m.element == 8 {
		VMOVUPD(values, to)
		return
	}
	narrow := XMM()
	VCVTPD2PSY(values, narrow)
	VMOVUPS(narrow, to)
}

func finish(m machine) {
	declare(m, "conclude", "func(formula int, sums, seconds []float%d, constant float64)", "Conclude, for whole vectors")
	formula, constant := Load(Param("formula"), GP64()), double.parameter("constant")
	for number, f := range formulas {
		CMPQ(formula, U8(number))
		JEQ(LabelRef(f.name))
	}
	for _, f := range formulas {
		if Label(f.name); f.exact && m != double {
			narrow := XMM()
			VCVTPD2PSY(constant, narrow)
			constant := m.broadcast(narrow)
			m.eachVector(f.name+"Loop", "sums", func(at func(string, int) Mem) {
				sums := at("sums", m.element)
				VMOVUPS(f.apply(m, m.load(sums), nil, constant), sums)
			})
			continue
		}
		eachFour(f.name+"Loop", "sums", func(at func(string, int) Mem) {
			sums, second := at("sums", m.element), func() vector { return m.widened(at("seconds", m.element)) }
			m.storeRounded(f.apply(double, m.widened(sums), second, constant), sums)
		})
	}

	declare(m, "carry", "func(totals []float64, sums []float%d)", "Carry, for whole vectors")
	eachFour("four", "totals", func(at func(string, int) Mem) {
		totals := at("totals", 8)
		VMOVUPD(double.add(double.load(totals), m.widened(at("sums", m.element))), totals)
	})
}

// arcs works out both of arcOver's cases with one series, and keeps the one that applies.
func arcs(m machine) {
	declare(m, "arcs", "func(squares, series []float%d)", "Arcs, for whole vectors")
	eachFour("four", "squares", func(at func(string, int) Mem) {
		place := at("squares", 8)
		squares := m.load(place)
		chord, long := m.apply(VSQRTPS, VSQRTPD, squares), m.compare(notAtMost, squares, m.number(1))
		VBLENDVPD(long, m.sub(m.load(m.number(2)), m.min(m.load(m.number(2)), chord)), squares, squares)
		square := m.mul(squares, m.number(0.25))

		series, left := Load(Param("series").Base(), GP64()), Load(Param("series").Len(), GP64())
		ratio := m.zero()
		Label("term")
		VFMADD213PD(m.broadcast(Mem{Base: series}), square, ratio)
		ADDQ(U8(8), series)
		DECQ(left)
		JNZ(LabelRef("term"))

		arc, ofLong := m.mul(chord, ratio), m.load(m.number(math.Pi))
		m.addProduct(ofLong, m.mul(m.apply(VSQRTPS, VSQRTPD, square), m.number(-4)), ratio)
		VBLENDVPD(long, ofLong, arc, arc)
		VMOVUPD(arc, place)
	})
}
