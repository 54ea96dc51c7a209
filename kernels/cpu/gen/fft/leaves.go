package main

import (
	"fmt"
	"math/bits"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// square writes the work on one square of lanes x lanes values.
type square struct {
	direction
	re, im, roots, laneRoots reg.Register
	twos                     reg.VecVirtual
}

func (d direction) leaves() {
	d.declare(d.word()+"Leaves", "re, im, roots, laneRoots", "", fmt.Sprintf("the %s leaves for %d lanes", d.word(), d.lanes()))
	re, im, roots, left, twos := d.open()
	s := square{d, re, im, roots, Load(Param("laneRoots").Base(), GP64()), twos}

	Label("square")
	// AVX2 has 16 registers and AVX-512 has 32. The values may take half of them.
	if d.lanes() <= max(4, d.bytes()/8) {
		s.inRegisters()
	} else {
		s.inStages()
	}
	advance(d.lanes()*d.bytes(), re, im)
	advance(d.bytes(), roots)
	SUBQ(U32(d.lanes()*d.lanes()), left)
	JGT(LabelRef("square"))
	VZEROUPPER()
	RET()
}

func (s square) row(base reg.Register, i int) Mem { return Mem{Base: base, Disp: i * s.bytes()} }

// update loads count rows that lie step apart, changes them and stores them.
func (s square) update(first, count, step int, change func([]number)) {
	v := make([]number, count)
	for i := range v {
		v[i] = s.read(s.MoveUnaligned, s.row(s.re, first+i*step), s.row(s.im, first+i*step))
	}
	change(v)
	for i := range v {
		s.write(v[i], s.row(s.re, first+i*step), s.row(s.im, first+i*step))
	}
}

func (s square) inRegisters() {
	s.update(0, s.lanes(), 1, func(v []number) {
		if !s.inverse {
			s.transpose(v)
		}
		s.butterflies(v, 1, s.twos, s.root)
		if s.inverse {
			s.transpose(v)
		}
	})
}

// inStages transposes the real and the imaginary parts separately, and takes two levels at a time.
func (s square) inStages() {
	quarter := s.lanes() / 4
	stages := []func(){
		func() { s.transposeInMemory(s.re) },
		func() { s.transposeInMemory(s.im) },
		func() {
			roots := []number{s.root(0), s.root(1)}
			for first := range quarter {
				s.update(first, 4, quarter, func(v []number) {
					s.butterflies(v, 1, s.twos, func(slot int) number { return roots[slot] })
				})
			}
		},
		func() {
			roots := map[int]number{} // siblings share one
			for i := range 4 {
				s.update(i*quarter, quarter, 1, func(v []number) {
					s.butterflies(v, 4+i, s.twos, func(slot int) number {
						if _, found := roots[slot]; !found {
							roots[slot] = s.root(slot)
						}
						return roots[slot]
					})
				})
			}
		},
	}
	if s.inverse {
		slices.Reverse(stages)
	}
	for _, stage := range stages {
		stage()
	}
}

// root gives each lane's slot-th root.
func (s square) root(slot int) number {
	level := bits.Len(uint(slot))
	perLane := s.read(s.MoveUnaligned, s.row(s.laneRoots, 2*level), s.row(s.laneRoots, 2*level+1))
	w := number{s.vector(), s.vector()}
	re, im := s.rootAt(s.roots, slot)
	// One broadcast at a time, or AVX2 runs out of registers.
	part := s.vector()
	s.Broadcast(re, part)
	s.Mul(part, perLane.re, w.re)
	s.Mul(part, perLane.im, w.im)
	s.Broadcast(im, part)
	s.SubProduct(part, perLane.im, w.re)
	s.AddProduct(part, perLane.re, w.im)
	return w
}

func (s square) transposeInMemory(base reg.Register) {
	rows := make([]reg.VecVirtual, s.lanes())
	for i := range rows {
		rows[i] = s.vector()
		s.MoveUnaligned(s.row(base, i), rows[i])
	}
	for i, row := range s.transposed(rows) {
		s.MoveUnaligned(row, s.row(base, i))
	}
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

// transposed interleaves rows that are 1, 2, 4 and 8 apart: first by values, then by groups of 16 bytes.
func (s instructionSet) transposed(rows []reg.VecVirtual) []reg.VecVirtual {
	rows = slices.Clone(rows)
	for apart := 1; apart < len(rows); apart *= 2 {
		for i := range rows {
			if i&apart != 0 {
				continue
			}
			a, b, even, odd := rows[i], rows[i+apart], s.vector(), s.vector()
			switch {
			case s.Size == 4 && apart < 4:
				VSHUFPS(Imm(0x88), b, a, even)
				VSHUFPS(Imm(0xdd), b, a, odd)
			case apart == 1:
				VUNPCKLPD(b, a, even)
				VUNPCKHPD(b, a, odd)
			case s.bytes() == 32:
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
