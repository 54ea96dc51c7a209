package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// direction writes the routines of the forward or the inverse transform.
type direction struct {
	instructionSet
	inverse bool
}

func (d direction) word() string {
	if d.inverse {
		return "inverse"
	}
	return "forward"
}

// split gives a + wb and a - wb, where w is the root, times -i if turned. The second is 2a less the first.
func (d direction) split(a, b, root number, turned bool, twos reg.VecVirtual) (number, number) {
	sum := number{d.vector(), d.vector()}
	VMOVAPD(a.re, sum.re)
	VMOVAPD(a.im, sum.im)
	if turned {
		VFMADD231PD(root.im, b.re, sum.re)
		VFMADD231PD(root.im, b.im, sum.im)
		VFMADD231PD(root.re, b.im, sum.re)
		VFNMADD231PD(root.re, b.re, sum.im)
	} else {
		VFMADD231PD(root.re, b.re, sum.re)
		VFMADD231PD(root.re, b.im, sum.im)
		VFNMADD231PD(root.im, b.im, sum.re)
		VFMADD231PD(root.im, b.re, sum.im)
	}
	VFMSUB213PD(sum.re, twos, a.re)
	VFMSUB213PD(sum.im, twos, a.im)
	return sum, a
}

// join gives a + b and (a - b) conj(w).
func (d direction) join(a, b, root number, turned bool) (number, number) {
	gap := number{d.vector(), d.vector()}
	VSUBPD(b.re, a.re, gap.re)
	VSUBPD(b.im, a.im, gap.im)
	VADDPD(b.re, a.re, a.re)
	VADDPD(b.im, a.im, a.im)
	if turned {
		VMULPD(root.im, gap.re, b.re)
		VMULPD(root.im, gap.im, b.im)
		VFNMADD231PD(root.re, gap.im, b.re)
		VFMADD231PD(root.re, gap.re, b.im)
	} else {
		VMULPD(root.re, gap.re, b.re)
		VMULPD(root.re, gap.im, b.im)
		VFMADD231PD(root.im, gap.im, b.re)
		VFNMADD231PD(root.im, gap.re, b.im)
	}
	return a, b
}

// butterflies takes 1<<levels values through that many levels. root gives the slot-th of a node's stored roots.
func (d direction) butterflies(v []number, levels int, twos reg.VecVirtual, root func(level, slot int) number) {
	for step := range levels {
		level := step
		if d.inverse {
			level = levels - 1 - step
		}
		half := len(v) >> (level + 1)
		var w number
		for child := range 1 << level {
			turned := child%2 == 1
			if !turned {
				w = root(level, (1<<level+child)/2)
			}
			for i := 2 * child * half; i < (2*child+1)*half; i++ {
				if d.inverse {
					v[i], v[i+half] = d.join(v[i], v[i+half], w, turned)
				} else {
					v[i], v[i+half] = d.split(v[i], v[i+half], w, turned, twos)
				}
			}
		}
	}
}

// open loads the arguments that passes and leaves share.
func (d direction) open() (re, im, roots, left reg.Register, twos reg.VecVirtual) {
	re, im = Load(Param("re").Base(), GP64()), Load(Param("im").Base(), GP64())
	roots, left = Load(Param("roots").Base(), GP64()), Load(Param("re").Len(), GP64())
	if !d.inverse {
		twos = d.vector()
		VBROADCASTSD(two, twos)
	}
	return re, im, roots, left, twos
}

func (d direction) storedRoot(roots reg.Register, slot int) number {
	return d.read(VBROADCASTSD, Mem{Base: roots, Disp: 16 * slot}, Mem{Base: roots, Disp: 16*slot + 8})
}

func (d direction) pass(levels int) {
	radix := 1 << levels
	declare(fmt.Sprintf("%s%d%s", d.word(), radix, d.name), "func(re, im []float64, roots []complex128, span int)",
		fmt.Sprintf("the %s pass of radix %d", d.word(), radix))
	re, im, roots, left, twos := d.open()
	span := Load(Param("span"), GP64())
	offsets := []reg.Register{nil}
	for i := 1; i < radix; i++ {
		offsets = append(offsets, GP64())
		IMUL3Q(U32(i), span, offsets[i])
	}
	at := func(base reg.Register, i int) Mem {
		if i == 0 {
			return Mem{Base: base}
		}
		return Mem{Base: base, Index: offsets[i], Scale: 8}
	}

	Label("node")
	stored := make([]number, radix/2)
	for slot := range stored {
		stored[slot] = d.storedRoot(roots, slot)
	}
	columns := GP64()
	MOVQ(span, columns)

	Label("column")
	v := make([]number, radix)
	for i := range v {
		v[i] = d.read(VMOVUPD, at(re, i), at(im, i))
	}
	d.butterflies(v, levels, twos, func(_, slot int) number { return stored[slot] })
	for i := range v {
		write(v[i], at(re, i), at(im, i))
	}
	advance(d.bytes(), re, im)
	SUBQ(U32(d.lanes()), columns)
	JGT(LabelRef("column"))

	LEAQ(at(re, radix-1), re)
	LEAQ(at(im, radix-1), im)
	advance(16*len(stored), roots)
	SUBQ(offsets[radix-1], left)
	SUBQ(span, left)
	JGT(LabelRef("node"))
	VZEROUPPER()
	RET()
}

func (d direction) leaves() {
	declare(d.word()+"Leaves"+d.name, "func(re, im []float64, roots []complex128, laneRoots []float64)",
		fmt.Sprintf("the %s leaves for %d lanes", d.word(), d.lanes()))
	re, im, roots, left, twos := d.open()
	laneRoots := Load(Param("laneRoots").Base(), GP64())
	at := func(base reg.Register, i int) Mem { return Mem{Base: base, Disp: i * d.bytes()} }

	Label("square")
	v := make([]number, d.lanes())
	for i := range v {
		v[i] = d.read(VMOVUPD, at(re, i), at(im, i))
	}
	if !d.inverse {
		d.transpose(v)
	}
	d.butterflies(v, d.leafLevels, twos, func(level, slot int) number {
		perLane, w := d.read(VMOVUPD, at(laneRoots, 2*level), at(laneRoots, 2*level+1)), number{d.vector(), d.vector()}
		// One broadcast at a time, or AVX2 runs out of registers.
		part := d.vector()
		VBROADCASTSD(Mem{Base: roots, Disp: 16 * slot}, part)
		VMULPD(part, perLane.re, w.re)
		VMULPD(part, perLane.im, w.im)
		VBROADCASTSD(Mem{Base: roots, Disp: 16*slot + 8}, part)
		VFNMADD231PD(part, perLane.im, w.re)
		VFMADD231PD(part, perLane.re, w.im)
		return w
	})
	if d.inverse {
		d.transpose(v)
	}
	for i := range v {
		write(v[i], at(re, i), at(im, i))
	}
	advance(d.lanes()*d.bytes(), re, im)
	advance(16*d.lanes()/2, roots)
	SUBQ(U32(d.lanes()*d.lanes()), left)
	JGT(LabelRef("square"))
	VZEROUPPER()
	RET()
}

func (s instructionSet) transpose(v []number) {
	var re, im []reg.VecVirtual
	for _, row := range v {
		re, im = append(re, row.re), append(im, row.im)
	}
	re, im = s.transposed(re), s.transposed(im)
	for i := range v {
		v[i] = number{re[i], im[i]}
	}
}

// transposed interleaves rows that are 1, 2 and 4 apart: first by values, then by pairs of values.
func (s instructionSet) transposed(rows []reg.VecVirtual) []reg.VecVirtual {
	rows = slices.Clone(rows)
	for apart := 1; apart < len(rows); apart *= 2 {
		for i := range rows {
			if i&apart != 0 {
				continue
			}
			a, b, even, odd := rows[i], rows[i+apart], s.vector(), s.vector()
			switch {
			case apart == 1:
				VUNPCKLPD(b, a, even)
				VUNPCKHPD(b, a, odd)
			case s.lanes() == 4:
				VPERM2F128(Imm(0x20), b, a, even)
				VPERM2F128(Imm(0x31), b, a, odd)
			default:
				VSHUFF64X2(Imm(0x88), b, a, even)
				VSHUFF64X2(Imm(0xdd), b, a, odd)
			}
			rows[i], rows[i+apart] = even, odd
		}
	}
	return rows
}
