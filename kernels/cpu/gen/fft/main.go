// Command fft writes the assembly of package fft.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../../fft/fft_amd64.s -stubs ../../fft/fft_amd64.go -pkg fft

type instructionSet struct {
	name       string
	leafLevels int // a vector has 1<<leafLevels lanes
	vector     func() reg.VecVirtual
}

func (s instructionSet) lanes() int { return 1 << s.leafLevels }
func (s instructionSet) bytes() int { return 8 * s.lanes() }

// number is a vector of complex numbers.
type number struct{ re, im reg.VecVirtual }

var two Mem

func main() {
	two = ConstData("two", F64(2))
	for _, set := range []instructionSet{{"AVX2", 2, YMM}, {"AVX512", 3, ZMM}} {
		for _, way := range []direction{{set, false}, {set, true}} {
			way.pass(1)
			way.pass(2)
			way.leaves()
		}
		set.product("multiply", false)
		set.product("multiplyAdd", true)
	}
	Generate()
}

func declare(name, signature, twin string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
	Doc(fmt.Sprintf("%s is %s.", name, twin))
}

// read fills a number with a move or a broadcast.
func (s instructionSet) read(instruction func(...Op), re, im Mem) number {
	v := number{s.vector(), s.vector()}
	instruction(re, v.re)
	instruction(im, v.im)
	return v
}

func write(v number, re, im Mem) {
	VMOVUPD(v.re, re)
	VMOVUPD(v.im, im)
}

func (s instructionSet) times(a, b number) number {
	v := number{s.vector(), s.vector()}
	VMULPD(a.re, b.re, v.re)
	VMULPD(a.re, b.im, v.im)
	VFNMADD231PD(a.im, b.im, v.re)
	VFMADD231PD(a.im, b.re, v.im)
	return v
}

func (s instructionSet) product(name string, adds bool) {
	declare(name+s.name, "func(to, x, y []float64)", name)
	to, x, y := Load(Param("to").Base(), GP64()), Load(Param("x").Base(), GP64()), Load(Param("y").Base(), GP64())
	n := Load(Param("to").Len(), GP64())
	SHRQ(Imm(1), n)
	left := GP64()
	MOVQ(n, left)
	imaginary := func(base reg.Register) Mem { return Mem{Base: base, Index: n, Scale: 8} }

	Label("vector")
	v := s.times(s.read(VMOVUPD, Mem{Base: x}, imaginary(x)), s.read(VMOVUPD, Mem{Base: y}, imaginary(y)))
	if adds {
		VADDPD(Mem{Base: to}, v.re, v.re)
		VADDPD(imaginary(to), v.im, v.im)
	}
	write(v, Mem{Base: to}, imaginary(to))
	advance(s.bytes(), to, x, y)
	SUBQ(U32(s.lanes()), left)
	JGT(LabelRef("vector"))
	VZEROUPPER()
	RET()
}

func advance(bytes int, pointers ...reg.Register) {
	for _, pointer := range pointers {
		ADDQ(U32(bytes), pointer)
	}
}
