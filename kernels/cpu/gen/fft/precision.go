package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// precision is a floating-point type and the instructions for vectors of it.
type precision struct {
	goType, suffix string
	size           int // of a value, in bytes
	two            Mem

	move, moveUnaligned, broadcast func(...Op)
	add, sub, mul                  func(...Op)
	// addProduct and subProduct change their last operand by the product of the others.
	addProduct, subProduct func(...Op)
	// timesLess(less, factor, v) sets v to v*factor - less.
	timesLess func(...Op)
}

func double() precision {
	return precision{
		goType: "float64", size: 8, two: ConstData("two", F64(2)),
		move: VMOVAPD, moveUnaligned: VMOVUPD, broadcast: VBROADCASTSD,
		add: VADDPD, sub: VSUBPD, mul: VMULPD,
		addProduct: VFMADD231PD, subProduct: VFNMADD231PD, timesLess: VFMSUB213PD,
	}
}

func single() precision {
	return precision{
		goType: "float32", suffix: "Single", size: 4, two: ConstData("twoSingle", F32(2)),
		move: VMOVAPS, moveUnaligned: VMOVUPS, broadcast: VBROADCASTSS,
		add: VADDPS, sub: VSUBPS, mul: VMULPS,
		addProduct: VFMADD231PS, subProduct: VFNMADD231PS, timesLess: VFMSUB213PS,
	}
}
