// Command coupling writes the assembly of package coupling.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"cuferry/kernels/cpu/gen/floats"
)

//go:generate go run . -out ../../coupling/coupling_amd64.s -stubs ../../coupling/coupling_amd64.go -pkg coupling

// run is coupling.Run. It is taken in steps of so many vectors, whose real and imaginary sums hide a multiply-add's latency.
const run, vectors = 64, 4

// routine is one precision in one instruction set.
type routine struct {
	floats.Precision
	bytes  int // of a vector
	vector func() reg.VecVirtual
}

func main() {
	for _, planes := range []int{2, 4} {
		for _, p := range []floats.Precision{floats.Double, floats.Single} {
			routine{p, 32, YMM}.write("AVX2", planes)
			routine{p, 64, ZMM}.write("AVX512", planes)
		}
	}
	Generate()
}

func (r routine) write(set string, planes int) {
	name := map[int]string{2: "products", 4: "powers"}[planes] + map[int]string{4: "Single", 8: "Double"}[r.Size] + set
	TEXT(name, NOSPLIT, fmt.Sprintf("func(terms, x, y, z *%s, weights []%[1]s)", r.GoType))
	Pragma("noescape")
	Doc(fmt.Sprintf("%s is a Routine that fills %d planes.", name, planes))
	terms, x, y, z := Load(Param("terms"), GP64()), Load(Param("x"), GP64()), Load(Param("y"), GP64()), Load(Param("z"), GP64())
	at, plane := GP64(), run*r.Size
	XORQ(at, at)

	Label("step")
	third := r.third(z, at)
	for i, z := range third {
		value := func(base reg.Register, index int) Mem {
			return Mem{Base: base, Index: at, Scale: 1, Disp: index*plane + i*r.bytes}
		}
		xRe, xIm, re, im, term := r.vector(), r.vector(), r.vector(), r.vector(), r.vector()
		r.MoveUnaligned(value(x, 0), xRe)
		r.MoveUnaligned(value(x, 1), xIm)
		r.Mul(value(y, 0), xRe, re)
		r.SubProduct(value(y, 1), xIm, re)
		r.Mul(value(y, 1), xRe, im) // not fused, so that x and y commute
		r.Mul(value(y, 0), xIm, term)
		r.Add(term, im, im)
		for index, factors := range [][4]Op{{re, z[0], im, z[1]}, {im, z[0], re, z[1]}, {re, re, im, im}, {z[0], z[0], z[1], z[1]}}[:planes] {
			if r.Mul(factors[0], factors[1], term); index == 1 {
				r.SubProduct(factors[2], factors[3], term)
			} else {
				r.AddProduct(factors[2], factors[3], term)
			}
			r.MoveUnaligned(term, value(terms, index))
		}
	}
	ADDQ(U32(vectors*r.bytes), at)
	CMPQ(at, U32(plane))
	JLT(LabelRef("step"))

	for index := range planes {
		r.total(Mem{Base: terms, Disp: index * plane}, Mem{Base: terms, Disp: 4*plane + index*r.Size})
	}
	VZEROUPPER()
	RET()
}

// third returns the real and the imaginary parts of a step of z, which it interpolates if there are weights.
func (r routine) third(z, at reg.Register) (third [vectors][2]reg.VecVirtual) {
	row, weights, left := GP64(), Load(Param("weights").Base(), GP64()), Load(Param("weights").Len(), GP64())
	each := func(do func(value Mem, v reg.VecVirtual)) {
		for i := range third {
			for part, v := range third[i] {
				do(Mem{Base: row, Disp: part*run*r.Size + i*r.bytes}, v)
			}
		}
	}
	for i := range third {
		third[i] = [2]reg.VecVirtual{r.vector(), r.vector()}
	}
	LEAQ(Mem{Base: z, Index: at, Scale: 1}, row)
	each(func(value Mem, v reg.VecVirtual) { r.MoveUnaligned(value, v) })
	TESTQ(left, left)
	JEQ(LabelRef("known"))
	weight := r.vector()
	r.Broadcast(Mem{Base: weights}, weight)
	each(func(_ Mem, v reg.VecVirtual) { r.Mul(weight, v, v) })
	JMP(LabelRef("next"))
	Label("row")
	r.Broadcast(Mem{Base: weights}, weight)
	each(func(value Mem, v reg.VecVirtual) { r.AddProduct(value, weight, v) })
	Label("next")
	ADDQ(U32(2*run*r.Size), row)
	ADDQ(Imm(uint64(r.Size)), weights)
	DECQ(left)
	JNE(LabelRef("row"))
	Label("known")
	return third
}

// total adds up a plane.
func (r routine) total(plane, to Mem) {
	sums := [2]reg.VecVirtual{r.vector(), r.vector()}
	for i := range run * r.Size / r.bytes {
		if value := plane.Offset(i * r.bytes); i < len(sums) {
			r.MoveUnaligned(value, sums[i])
		} else {
			r.Add(value, sums[i%2], sums[i%2])
		}
	}
	sum, half := sums[0], sums[1]
	if r.Add(half, sum, sum); r.bytes == 64 {
		VEXTRACTF64X4(Imm(1), sum, half.AsY())
		r.Add(half.AsY(), sum.AsY(), sum.AsY())
	}
	VEXTRACTF128(Imm(1), sum.AsY(), half.AsX())
	r.Add(half.AsX(), sum.AsX(), sum.AsX())
	VUNPCKHPD(sum.AsX(), sum.AsX(), half.AsX())
	if r.Add(half.AsX(), sum.AsX(), sum.AsX()); r.Size == 8 {
		VMOVSD(sum.AsX(), to)
		return
	}
	VMOVSHDUP(sum.AsX(), half.AsX())
	r.Add(half.AsX(), sum.AsX(), sum.AsX())
	VMOVSS(sum.AsX(), to)
}
