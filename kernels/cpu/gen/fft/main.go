// Command fft writes the assembly of package fft.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"cuferry/kernels/cpu/gen/floats"
)

//go:generate go run . -out ../../fft/fft_amd64.s -stubs ../../fft/fft_amd64.go -pkg fft

// precision adds to a floating-point type the end of its routines' names, and the constant 2.
type precision struct {
	floats.Precision
	suffix string
	two    Mem
}

type instructionSet struct {
	precision
	name       string
	leafLevels int // a vector has 1<<leafLevels lanes
	vector     func() reg.VecVirtual
}

func (s instructionSet) lanes() int { return 1 << s.leafLevels }
func (s instructionSet) bytes() int { return s.Size * s.lanes() }

// number is a vector of complex numbers.
type number struct{ re, im reg.VecVirtual }

func main() {
	f64 := precision{floats.Double, "", ConstData("two", F64(2))}
	f32 := precision{floats.Single, "Single", ConstData("twoSingle", F32(2))}
	for _, set := range []instructionSet{
		{f64, "AVX2", 2, YMM}, {f64, "AVX512", 3, ZMM},
		{f32, "FMA", 2, XMM}, {f32, "AVX2", 3, YMM}, {f32, "AVX512", 4, ZMM},
	} {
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

// declare begins a routine whose parameters are slices of values, and then some others.
func (s instructionSet) declare(name, slices, others, twin string) {
	name += s.name + s.suffix
	TEXT(name, NOSPLIT, fmt.Sprintf("func(%s []%s, %s)", slices, s.GoType, others))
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

func (s instructionSet) write(v number, re, im Mem) {
	s.MoveUnaligned(v.re, re)
	s.MoveUnaligned(v.im, im)
}

func (s instructionSet) times(a, b number) number {
	v := number{s.vector(), s.vector()}
	s.Mul(a.re, b.re, v.re)
	s.Mul(a.re, b.im, v.im)
	s.SubProduct(a.im, b.im, v.re)
	s.AddProduct(a.im, b.re, v.im)
	return v
}

func (s instructionSet) product(name string, adds bool) {
	s.declare(name, "to, x, y", "", name)
	to, x, y := Load(Param("to").Base(), GP64()), Load(Param("x").Base(), GP64()), Load(Param("y").Base(), GP64())
	n := Load(Param("to").Len(), GP64())
	SHRQ(Imm(1), n)
	left := GP64()
	MOVQ(n, left)
	imaginary := func(base reg.Register) Mem { return Mem{Base: base, Index: n, Scale: uint8(s.Size)} }

	Label("vector")
	v := s.times(s.read(s.MoveUnaligned, Mem{Base: x}, imaginary(x)), s.read(s.MoveUnaligned, Mem{Base: y}, imaginary(y)))
	if adds {
		s.Add(Mem{Base: to}, v.re, v.re)
		s.Add(imaginary(to), v.im, v.im)
	}
	s.write(v, Mem{Base: to}, imaginary(to))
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
