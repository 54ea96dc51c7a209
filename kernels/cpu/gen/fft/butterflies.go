package main

import (
	"fmt"
	"math/bits"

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
	d.Move(a.re, sum.re)
	d.Move(a.im, sum.im)
	if turned {
		d.AddProduct(root.im, b.re, sum.re)
		d.AddProduct(root.im, b.im, sum.im)
		d.AddProduct(root.re, b.im, sum.re)
		d.SubProduct(root.re, b.re, sum.im)
	} else {
		d.AddProduct(root.re, b.re, sum.re)
		d.AddProduct(root.re, b.im, sum.im)
		d.SubProduct(root.im, b.im, sum.re)
		d.AddProduct(root.im, b.re, sum.im)
	}
	d.TimesLess(sum.re, twos, a.re)
	d.TimesLess(sum.im, twos, a.im)
	return sum, a
}

// join gives a + b and (a - b) conj(w).
func (d direction) join(a, b, root number, turned bool) (number, number) {
	gap := number{d.vector(), d.vector()}
	d.Sub(b.re, a.re, gap.re)
	d.Sub(b.im, a.im, gap.im)
	d.Add(b.re, a.re, a.re)
	d.Add(b.im, a.im, a.im)
	if turned {
		d.Mul(root.im, gap.re, b.re)
		d.Mul(root.im, gap.im, b.im)
		d.SubProduct(root.re, gap.im, b.re)
		d.AddProduct(root.re, gap.re, b.im)
	} else {
		d.Mul(root.re, gap.re, b.re)
		d.Mul(root.re, gap.im, b.im)
		d.AddProduct(root.im, gap.im, b.re)
		d.SubProduct(root.im, gap.re, b.im)
	}
	return a, b
}

// butterflies takes 1<<n values of a node through n levels. Nodes are numbered from 1, the one whose stored roots
// are in use, and root gives the slot-th of those.
func (d direction) butterflies(v []number, node int, twos reg.VecVirtual, root func(slot int) number) {
	levels := bits.Len(uint(len(v))) - 1
	for step := range levels {
		level := step
		if d.inverse {
			level = levels - 1 - step
		}
		half := len(v) >> (level + 1)
		var w number
		for child := range 1 << level {
			own := node<<level + child
			turned := own > 1 && own%2 == 1
			if child%2 == 0 {
				w = root(own / 2)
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
		d.Broadcast(d.two, twos)
	}
	return re, im, roots, left, twos
}

func (d direction) storedRoot(roots reg.Register, slot int) number {
	re, im := d.rootAt(roots, slot)
	return d.read(d.Broadcast, re, im)
}

func (d direction) rootAt(roots reg.Register, slot int) (re, im Mem) {
	re = Mem{Base: roots, Disp: 2 * d.Size * slot}
	return re, re.Offset(d.Size)
}

func (d direction) pass(levels int) {
	radix := 1 << levels
	d.declare(fmt.Sprint(d.word(), radix), "re, im, roots", "span int",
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
		return Mem{Base: base, Index: offsets[i], Scale: uint8(d.Size)}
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
		v[i] = d.read(d.MoveUnaligned, at(re, i), at(im, i))
	}
	d.butterflies(v, 1, twos, func(slot int) number { return stored[slot] })
	for i := range v {
		d.write(v[i], at(re, i), at(im, i))
	}
	advance(d.bytes(), re, im)
	SUBQ(U32(d.lanes()), columns)
	JGT(LabelRef("column"))

	LEAQ(at(re, radix-1), re)
	LEAQ(at(im, radix-1), im)
	advance(2*d.Size*len(stored), roots)
	SUBQ(offsets[radix-1], left)
	SUBQ(span, left)
	JGT(LabelRef("node"))
	VZEROUPPER()
	RET()
}
