package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"cuferry/kernels/cpu/gen/floats"
)

// products writes a Products for a block of that many points, and that many vectors of queries.
func products(m machine, rows, vectors int) {
	lanes := m.bytes / 4
	name := fmt.Sprintf("products%dx%d%s", rows, vectors*lanes, m.name)
	TEXT(name, NOSPLIT, "func(queries, needs, points, starts, sums []float32, pitch, blocks, depth int, live uint64, hits []uint64, "+
		"ahead uintptr, step int) int")
	Pragma("noescape")
	Doc(fmt.Sprintf("%s is a Products, for a block of %d points and %d queries.", name, rows, vectors*lanes))

	// A pointer to every third row reaches the next two by its index.
	const reach = 3
	pitch, hits, ahead := Load(Param("pitch"), GP64()), Load(Param("hits").Base(), GP64()), Load(Param("ahead"), GP64())
	SHLQ(U8(2), pitch)
	point, found := GP64(), GP64()
	XORQ(point, point)
	XORQ(found, found)

	Label("block")
	starts, bases := Load(Param("starts").Base(), GP64()), []reg.Register{GP64()}
	MOVQ(point, bases[0])
	IMULQ(pitch, bases[0])
	ADDQ(floats.Address(Param("points").Base()), bases[0])
	for len(bases)*reach < rows {
		next := GP64()
		LEAQ(Mem{Base: bases[len(bases)-1], Index: pitch, Scale: 2}, next)
		ADDQ(pitch, next)
		bases = append(bases, next)
	}
	totals := make([][]vector, rows)
	for i := range totals {
		for range vectors {
			totals[i] = append(totals[i], m.broadcast(Mem{Base: starts, Index: point, Scale: 4, Disp: 4 * i}))
		}
	}
	queries, left, step := Load(Param("queries").Base(), GP64()), Load(Param("depth"), GP64()), Load(Param("step"), GP64())

	Label("column")
	strip := make([]vector, vectors)
	for j := range strip {
		strip[j] = m.load(Mem{Base: queries, Disp: j * m.bytes})
	}
	for i, row := range totals {
		at := Mem{Base: bases[i/reach]}
		if i%reach > 0 {
			at.Index, at.Scale = pitch, uint8(i%reach)
		}
		value := m.broadcast(at)
		for j, total := range row {
			m.addProduct(total, value, strip[j])
		}
	}
	PREFETCHT1(Mem{Base: ahead})
	ADDQ(step, ahead)
	for _, base := range bases {
		ADDQ(U8(4), base)
	}
	ADDQ(U32(vectors*m.bytes), queries)
	DECQ(left)
	JNZ(LabelRef("column"))

	sums, offset := Load(Param("sums").Base(), GP64()), GP64()
	TESTQ(sums, sums)
	JZ(LabelRef("compare"))
	IMUL3Q(U32(vectors*m.bytes), point, offset)
	for i, row := range totals {
		for j, total := range row {
			VMOVUPS(total, Mem{Base: sums, Index: offset, Scale: 1, Disp: (i*vectors + j) * m.bytes})
		}
	}

	Label("compare")
	// Every point's hit is written, and kept only if it has a query, so that no branch depends on the data.
	needs, live, hit := Load(Param("needs").Base(), GP64()), Load(Param("live"), GP64()), GP64()
	for j := range strip {
		strip[j] = m.load(Mem{Base: needs, Disp: j * m.bytes})
	}
	for _, row := range totals {
		passed := m.marks(notBelow, row[0], strip[0])
		for j := 1; j < vectors; j++ {
			more := m.marks(notBelow, row[j], strip[j])
			SHLQ(U8(j*lanes), more)
			ORQ(more, passed)
		}
		ANDQ(live, passed)
		MOVQ(point, hit)
		SHLQ(U8(32), hit)
		ORQ(passed, hit)
		MOVQ(hit, Mem{Base: hits, Index: found, Scale: 8})
		NEGQ(passed) // carries unless it is zero
		ADCQ(U8(0), found)
		INCQ(point)
	}
	DECQ(floats.Address(Param("blocks")))
	JNZ(LabelRef("block"))
	Store(found, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// pack writes a Pack. It is for AVX2, and its output is float32 whatever the machine's element.
func pack(m machine) {
	declare(m, "pack", "func(to, starts []float32, pitch int, from *byte, stride, depth int, centre, factors []float%d, gain, most float32)",
		"a Pack")
	const lanes, unroll = 8, 4
	single, parts := machine{m.name, m.bytes, 4}, m.element/4
	to, starts, rows := Load(Param("to").Base(), GP64()), Load(Param("starts").Base(), GP64()), Load(Param("starts").Len(), GP64())
	from, depth := Load(Param("from"), GP64()), Load(Param("depth"), GP64())
	centre, factors := Load(Param("centre").Base(), GP64()), Load(Param("factors").Base(), GP64())
	pitch, masks := Load(Param("pitch"), GP64()), make([]vector, parts)
	for part := range masks {
		masks[part] = m.load(m.tailMask(depth, lanes, part*m.bytes))
	}

	Label("row")
	k, end := GP64(), GP64()
	XORQ(k, k)
	norms := [2]vector{single.zero(), single.zero()}
	packVector := func(index int, masked bool) {
		halves := make([]vector, parts)
		for part := range halves {
			at := func(base reg.Register) Mem {
				return Mem{Base: base, Index: k, Scale: uint8(m.element), Disp: (index*parts + part) * m.bytes}
			}
			var values vector
			if masked {
				values = m.vector()
				VMASKMOVPS(at(from), masks[part], values)
			} else {
				values = m.load(at(from))
			}
			halves[part] = m.mul(m.sub(values, at(centre)), at(factors))
		}
		packed := halves[0]
		if parts == 2 {
			VCVTPD2PSY(packed, packed.AsX())
			VCVTPD2PSY(halves[1], halves[1].AsX())
			VINSERTF128(U8(1), halves[1].AsX(), packed, packed)
		}
		VMOVUPS(packed, Mem{Base: to, Index: k, Scale: 4, Disp: index * m.bytes})
		single.addProduct(norms[index%2], packed, packed)
	}
	for _, vectors := range []int{unroll, 1} {
		loop, done := fmt.Sprint("by", vectors), fmt.Sprint("after", vectors)
		Label(loop)
		LEAQ(Mem{Base: k, Disp: vectors * lanes}, end)
		CMPQ(end, depth)
		JGT(LabelRef(done))
		for index := range vectors {
			packVector(index, false)
		}
		MOVQ(end, k)
		JMP(LabelRef(loop))
		Label(done)
	}
	CMPQ(k, depth)
	JEQ(LabelRef("norm"))
	packVector(0, true)

	Label("norm")
	both, norm, other := single.add(norms[0], norms[1]), XMM(), XMM()
	VEXTRACTF128(U8(1), both, other)
	VADDPS(other, both.AsX(), norm)
	VMOVHLPS(norm, norm, other)
	VADDPS(other, norm, norm)
	VMOVSHDUP(norm, other)
	VADDSS(other, norm, norm)
	VCMPSS(U8(notBelow), floats.Address(Param("most")), norm, other)
	VMULSS(floats.Address(Param("gain")), norm, norm)
	VORPS(other, norm, norm)
	VMOVSS(norm, Mem{Base: starts})
	ADDQ(U8(4), starts)
	LEAQ(Mem{Base: to, Index: pitch, Scale: 4}, to)
	ADDQ(floats.Address(Param("stride")), from)
	DECQ(rows)
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
}
