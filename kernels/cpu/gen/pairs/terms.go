package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// operands are one column of a vector of pairs.
type operands struct {
	sum, x, y, weight vector
	scale             Mem
}

// term is one of pairs/terms.go.
type term struct {
	name string
	// rows is the height of the block in each instruction set that has the term. It gives enough independent sums
	// to hide the latency of a multiply-add, and leaves registers for the rest.
	rows       map[string]int
	unweighted bool
	add        func(m machine, o operands)
}

var (
	common = map[string]int{"AVX2": 4, "AVX512": 8}
	light  = map[string]int{"AVX2": 4}
	heavy  = map[string]int{"AVX2": 1}
)

// listedTerms are those that products can rule out, so that only some pairs are summed.
var listedTerms = []string{"squares", "weightedSquares", "product"}

var terms = []term{
	{"squares", common, true, func(m machine, o operands) {
		difference := m.sub(o.x, o.y)
		m.addProduct(o.sum, difference, difference)
	}},
	{"weightedSquares", common, false, func(m machine, o operands) {
		difference := m.sub(o.x, o.y)
		m.addProduct(o.sum, m.mul(o.weight, difference), difference)
	}},
	{"absolute", common, false, func(m machine, o operands) { m.addProduct(o.sum, o.weight, m.abs(m.sub(o.x, o.y))) }},
	{"total", light, false, func(m machine, o operands) { m.addProduct(o.sum, o.weight, m.abs(m.add(o.x, o.y))) }},
	{"largest", light, false, func(m machine, o operands) {
		size := m.mul(o.weight, m.abs(m.sub(o.x, o.y)))
		VORPS(m.max(size, o.sum), m.compare(unordered, size, size), o.sum)
	}},
	{"unequal", light, false, func(m machine, o operands) {
		one := m.and(m.compare(unequal, o.x, o.y), m.number(1))
		m.addProduct(o.sum, o.weight, m.or(one, m.compare(unordered, o.x, o.y)))
	}},
	{"either", light, false, func(m machine, o operands) {
		m.addProduct(o.sum, o.weight, m.and(m.compare(unequal, m.or(o.x, o.y), m.number(0)), m.number(1)))
	}},
	{"cell", light, false, func(m machine, o operands) {
		m.addProduct(o.sum, m.mul(o.weight, m.sub(o.x, m.parameter("a"))), m.sub(o.y, m.parameter("b")))
	}},
	{"product", common, true, func(m machine, o operands) { m.addProduct(o.sum, o.x, o.y) }},
	{"canberra", heavy, false, func(m machine, o operands) {
		size := m.add(m.abs(o.x), m.abs(o.y))
		m.addProduct(o.sum, o.weight, m.and(m.div(m.abs(m.sub(o.x, o.y)), size), m.compare(unequal, size, m.number(0))))
	}},
	{"power", heavy, false, func(m machine, o operands) {
		inside := m.parameter("b")
		outside := m.sub(m.load(m.number(1)), inside)
		inner, outer := m.add(m.mul(inside, o.weight), outside), m.add(m.mul(outside, o.weight), inside)
		ratio := m.min(m.div(m.mul(inner, m.abs(m.sub(o.x, o.y))), o.scale), m.number(1))
		power := m.exp(m.mul(m.log(ratio), m.parameter("a")))
		m.addProduct(o.sum, outer, m.and(power, m.compare(unequal, ratio, m.number(0))))
	}},
	{"divergence", heavy, false, func(m machine, o operands) {
		both := m.add(o.x, o.y)
		above := m.add(m.div(m.abs(m.sub(o.x, o.y)), m.max(m.abs(both), m.number(0x1p-120))), m.number(1))
		below := m.sub(m.load(m.number(2)), above)
		entropy := m.mul(below, m.log(below))
		m.addProduct(entropy, above, m.log(above))
		m.addProduct(o.sum, o.weight, m.max(m.sub(m.zero(), both), m.mul(both, entropy)))
	}},
}
