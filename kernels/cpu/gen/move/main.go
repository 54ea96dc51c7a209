// Command move writes the assembly of package move.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../../move/move_amd64.s -stubs ../../move/move_amd64.go -pkg move

func main() {
	stream()
	prefetch()
	transpose(1, 16, shortTile)
	transpose(2, 8, shortTile)
	transpose(4, 8, square)
	transpose(8, 4, square)
	pick()
	Generate()
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

func stream() {
	TEXT("streamAVX2", NOSPLIT, "func(dst, src *byte, blocks int)")
	Pragma("noescape")
	Doc("streamAVX2 is copy(dst[:128*blocks], src) past the caches. dst is aligned to 64 bytes and blocks is positive.")
	dst, src, blocks := param("dst"), param("src"), param("blocks")
	Label("block")
	for offset := 0; offset < 128; offset += 32 {
		v := YMM()
		VMOVDQU(Mem{Base: src, Disp: offset}, v)
		VMOVNTDQ(v, Mem{Base: dst, Disp: offset})
	}
	ADDQ(U32(128), src)
	ADDQ(U32(128), dst)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	SFENCE()
	VZEROUPPER()
	RET()
}

func prefetch() {
	TEXT("prefetchLines", NOSPLIT, "func(address uintptr, bytes int)")
	Doc("prefetchLines is Prefetch.")
	address, bytes := param("address"), param("bytes")
	Label("line")
	PREFETCHT0(Mem{Base: address})
	ADDQ(U32(64), address)
	SUBQ(U32(64), bytes)
	JGE(LabelRef("line"))
	RET()
}

func pick() {
	TEXT("pickAVX2", NOSPLIT, "func(dst *byte, dstStep int, src *byte, srcStep int, places *[16]byte, vectors int)")
	Pragma("noescape")
	Doc("pickAVX2 is dst[v*dstStep+i] = src[v*srcStep+places[i]] for each v < vectors in turn, which is positive.")
	dst, dstStep, src, srcStep, vectors := param("dst"), param("dstStep"), param("src"), param("srcStep"), param("vectors")
	places, v := XMM(), XMM()
	VMOVDQU(Mem{Base: param("places")}, places)
	Label("vector")
	VMOVDQU(Mem{Base: src}, v)
	VPSHUFB(places, v, v)
	VMOVDQU(v, Mem{Base: dst})
	ADDQ(srcStep, src)
	ADDQ(dstStep, dst)
	DECQ(vectors)
	JNZ(LabelRef("vector"))
	RET()
}

// cursor is a row, and the distance to the next.
type cursor struct{ row, pitch reg.Register }

func (c cursor) at(offset int) Mem { return Mem{Base: c.row, Disp: offset} }

func (c cursor) next() { ADDQ(c.pitch, c.row) }

func (c cursor) clone() cursor {
	row := GP64()
	MOVQ(c.row, row)
	return cursor{row, c.pitch}
}

// transpose goes through tiles that take one vector from each of cols rows of the source. A tile moves the source's cursor on
// by those rows.
func transpose(size, cols int, tile func(size int, to, from cursor)) {
	name := fmt.Sprintf("transpose%dAVX2", 8*size)
	TEXT(name, NOSPLIT, "func(dst *byte, dstPitch int, src *byte, srcPitch, down, across int)")
	Pragma("noescape")
	Doc(fmt.Sprintf("%s is dst[r][c] = src[c][r] for r < %d*down and c < %d*across, both positive.", name, 32/size, cols))
	dst, src, down := cursor{param("dst"), param("dstPitch")}, cursor{param("src"), param("srcPitch")}, param("down")
	bandPitch := GP64()
	IMUL3Q(U8(32/size), dst.pitch, bandPitch)

	Label("band")
	across, to, from := param("across"), dst.clone(), src.clone()
	Label("tile")
	tile(size, to.clone(), from)
	ADDQ(U8(cols*size), to.row)
	DECQ(across)
	JNZ(LabelRef("tile"))

	ADDQ(U8(32), src.row)
	ADDQ(bandPitch, dst.row)
	DECQ(down)
	JNZ(LabelRef("band"))
	VZEROUPPER()
	RET()
}

// square loads each register as two halves, from a row in the upper half of the square and its partner in the lower, so that
// shuffles never cross the 128-bit lanes.
func square(size int, to, from cursor) {
	side := 32 / size
	vectors := make([]reg.VecVirtual, side)
	for i := range side {
		for half := range 2 {
			if at := half*side/2 + i%(side/2); i < side/2 {
				vectors[at] = YMM()
				VMOVUPS(from.at(16*half), vectors[at].AsX())
			} else {
				VINSERTF128(U8(1), from.at(16*half), vectors[at], vectors[at])
			}
		}
		from.next()
	}
	// One half at a time: both would need a 17th register, which only AVX-512 has.
	for _, half := range [][]reg.VecVirtual{vectors[:side/2], vectors[side/2:]} {
		for _, v := range withinLanes(size, half) {
			VMOVUPS(v, to.at(0))
			to.next()
		}
	}
}

// shortTile is half as wide as a square, which would not fit the registers, and stores the two lanes of each register apart.
// It reads the source twice, for the lower and for the upper halves of the lanes.
func shortTile(size int, to, from cursor) {
	second := to.clone()
	IMUL3Q(U8(16/size), to.pitch, second.row)
	ADDQ(to.row, second.row)
	for half, rows := range []cursor{from.clone(), from} {
		pairs := make([]reg.VecVirtual, 8/size)
		for i := range pairs {
			pairs[i] = YMM()
			VMOVDQU(rows.at(0), pairs[i])
			rows.next()
			unpack[size][half](rows.at(0), pairs[i], pairs[i])
			rows.next()
		}
		for _, v := range withinLanes(2*size, pairs) {
			VMOVDQU(v.AsX(), to.at(0))
			VEXTRACTI128(U8(1), v, second.at(0))
			to.next()
			second.next()
		}
	}
}

// unpack interleaves the lower and the upper halves of two lanes, for each size of element.
var unpack = map[int][2]func(...Op){
	1: {VPUNPCKLBW, VPUNPCKHBW}, 2: {VPUNPCKLWD, VPUNPCKHWD}, 4: {VUNPCKLPS, VUNPCKHPS}, 8: {VUNPCKLPD, VUNPCKHPD},
}

// withinLanes transposes a square of elements in each lane of 16/size registers.
func withinLanes(size int, in []reg.VecVirtual) []reg.VecVirtual {
	if len(in) == 1 {
		return in
	}
	var halves [2][]reg.VecVirtual
	for i := 0; i < len(in); i += 2 {
		for half := range halves {
			halves[half] = append(halves[half], YMM())
			unpack[size][half](in[i+1], in[i], halves[half][i/2])
		}
	}
	return append(withinLanes(2*size, halves[0]), withinLanes(2*size, halves[1])...)
}
