// Command boxes writes the assembly of package boxes.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../../boxes/boxes_amd64.s -stubs ../../boxes/boxes_amd64.go -pkg boxes

// width and mostDims are boxes.Width and boxes.MostDims.
const width, mostDims, vectorBytes = 16, 8, 32

// Predicates of a comparison.
const equal, unordered = 0, 3

type (
	vector      = reg.VecVirtual
	instruction = func(...Op)
)

// precision is the instructions for one element type. Their operands are in Go's order, and a minimum or maximum gives
// the first if either is NaN.
type precision struct {
	size                                           int
	broadcast, sub, mul, min, max, addProduct, cmp instruction
	shiftLeft, shiftRight                          instruction
	signs                                          func(from, to Op)
}

var precisions = []precision{
	{4, VBROADCASTSS, VSUBPS, VMULPS, VMINPS, VMAXPS, VFMADD231PS, VCMPPS, VPSLLD, VPSRLD, VMOVMSKPS},
	{8, VBROADCASTSD, VSUBPD, VMULPD, VMINPD, VMAXPD, VFMADD231PD, VCMPPD, VPSLLQ, VPSRLQ, VMOVMSKPD},
}

func main() {
	for _, p := range precisions {
		p.sum("squares", func(sum, weight, size vector) { p.addProduct(size, apply(p.mul, weight, size), sum) })
		p.sum("absolute", func(sum, weight, size vector) { p.addProduct(size, weight, sum) })
		p.sum("largest", func(sum, weight, size vector) {
			term := apply(p.mul, weight, size)
			VORPS(apply(p.max, sum, term), apply(p.cmp, U8(unordered), term, term), sum)
		})
		p.take()
	}
	Generate()
}

// apply returns the result of an instruction in a new register.
func apply(i instruction, operands ...Op) vector {
	result := YMM()
	i(append(operands, result)...)
	return result
}

func (p precision) declare(routine, arguments, doc string) {
	name := fmt.Sprintf("%s%d", routine, 8*p.size)
	TEXT(name, NOSPLIT, fmt.Sprintf(arguments, 8*p.size))
	Pragma("noescape")
	Doc(name + " is " + doc + ".")
}

func (p precision) vectors() int { return width * p.size / vectorBytes }

// constants returns all the bits of a magnitude, and infinity.
func (p precision) constants() (magnitude, infinity vector) {
	ones, fraction := YMM(), U8(map[int]int{4: 23, 8: 52}[p.size])
	VPCMPEQD(ones, ones, ones)
	magnitude = apply(p.shiftRight, U8(1), ones)
	return magnitude, apply(p.shiftLeft, fraction, apply(p.shiftRight, fraction, magnitude))
}

func (p precision) sum(name string, add func(sum, weight, size vector)) {
	p.declare(name, "func(query *float%[1]d, dims int, low, high, sums *float%[1]d)", "the sum of that term for Kernel.Sum")
	query, dims := Load(Param("query"), GP64()), Load(Param("dims"), GP64())
	low, high := Load(Param("low"), GP64()), Load(Param("high"), GP64())
	magnitude, infinity := p.constants()
	sums := make([]vector, p.vectors())
	for i := range sums {
		sums[i] = YMM()
		VPXOR(sums[i], sums[i], sums[i])
	}

	Label("dimension")
	field := func(i int) vector { return apply(p.broadcast, Mem{Base: query, Disp: i * mostDims * p.size}) }
	at, aim, weight := field(0), field(1), field(2)
	for i, sum := range sums {
		corner := apply(p.max, Mem{Base: low, Disp: i * vectorBytes}, apply(p.min, Mem{Base: high, Disp: i * vectorBytes}, aim))
		add(sum, weight, apply(VANDPS, magnitude, apply(p.sub, corner, at)))
	}
	ADDQ(U32(p.size), query)
	ADDQ(U32(width*p.size), low)
	ADDQ(U32(width*p.size), high)
	DECQ(dims)
	JNZ(LabelRef("dimension"))

	out := Load(Param("sums"), GP64())
	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: out, Disp: i * vectorBytes})
		VMOVUPS(apply(p.min, infinity, sum), Mem{Base: out, Disp: width*p.size + i*vectorBytes})
	}
	VZEROUPPER()
	RET()
}

func (p precision) take() {
	p.declare("take", "func(left *[16]float%[1]d) (least float%[1]d, places uint32)", "take")
	left := Load(Param("left"), GP64())
	_, least := p.constants()
	values := make([]vector, p.vectors())
	for i := range values {
		values[i] = apply(VMOVUPS, Mem{Base: left, Disp: i * vectorBytes})
		least = apply(p.min, least, values[i])
	}
	least = apply(p.min, least, apply(VPERMPD, U8(0x4e), least))
	least = apply(p.min, least, apply(VPERMILPS, U8(0x4e), least))
	if p.size == 4 {
		least = apply(p.min, least, apply(VPERMILPS, U8(0xb1), least))
	}
	places := GP32()
	XORL(places, places)
	for i, value := range values {
		same, some := apply(p.cmp, U8(equal), least, value), GP32()
		VMOVUPS(apply(VORPS, same, value), Mem{Base: left, Disp: i * vectorBytes}) // all ones is a NaN
		p.signs(same, some)
		SHLL(U8(i*vectorBytes/p.size), some)
		ORL(some, places)
	}
	VZEROUPPER()
	Store(least.AsX(), Return("least"))
	Store(places, Return("places"))
	RET()
}
