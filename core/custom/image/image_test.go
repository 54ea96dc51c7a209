package image

import (
	"debug/elf"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/status"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const samplePTX = `// .entry commented(.param .u64 a) {
/* A header. */
.version 8.0
.target sm_50
.file 1 "odd{(name.cu"
.func (.param .b32 result) helper(.param .b32 a) { ret; }
.visible .entry f(
	.param .u64 f_param_0,
	.param .s64 f_param_1,
	.param .f32 f_param_2,
	.param .u64 .ptr .global .align 4 f_param_3,
	.param .align 8 .b8 f_param_4[16],
	.param .b16 f_param_5
)
.maxntid 64, 1, 1
{ { ret; } }
.entry bare { ret; }
.entry textured(.param .texref t) { ret; }
`

var (
	fromPTX   = []Parameter{{8, Integer}, {8, Integer}, {4, Float}, {8, Integer}, {16, Unknown}, {2, Unknown}}
	fromCubin = []Parameter{{Bytes: 8}, {Bytes: 8}, {Bytes: 4}, {Bytes: 8}, {Bytes: 16}, {Bytes: 2}}
)

func packed(fields ...any) string {
	var bytes []byte
	for _, field := range fields {
		var err error
		if bytes, err = binary.Append(bytes, binary.LittleEndian, field); err != nil {
			panic(err)
		}
	}
	return string(bytes)
}

// The sections of sampleCubin, after the null one.
const namesSection, symbolSection, attributeSection, relocationSection, sharedSection = 1, 2, 3, 4, 5

type cubinParts struct {
	header     elf.Header64
	sections   []elf.Section64
	symbol     elf.Sym64
	relocation elf.Rela64
}

// sampleCubin has the kernel f of samplePTX, and no instructions. Python's tests read real ones.
func sampleCubin(change func(*cubinParts)) string {
	const names = "\x00f\x00helper\x00.nv.info.f\x00.nv.shared.f\x00"
	name := func(text string) uint32 { return uint32(strings.Index(names, "\x00"+text+"\x00") + 1) }
	attributes := packed(uint8(3), uint8(0x1b), uint16(0xff)) // one that has no length
	for i := range fromCubin {
		ordinal := len(fromCubin) - 1 - i
		attributes += packed(uint8(4), uint8(0x17), uint16(12), uint32(0), uint16(ordinal), uint16(0),
			uint32(fromCubin[ordinal].Bytes)<<18|0x1f000)
	}
	function := elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC)
	c := cubinParts{
		header: elf.Header64{Machine: 190, Version: 129, Shentsize: 64, Shnum: 6, Shstrndx: namesSection},
		sections: []elf.Section64{
			namesSection:      {Type: uint32(elf.SHT_STRTAB), Size: uint64(len(names))},
			symbolSection:     {Type: uint32(elf.SHT_SYMTAB), Size: 3 * elf.Sym64Size, Link: namesSection},
			attributeSection:  {Type: 0x70000000, Size: uint64(len(attributes)), Name: name(".nv.info.f")},
			relocationSection: {Type: uint32(elf.SHT_REL), Size: 24, Entsize: 24, Info: attributeSection},
			sharedSection:     {Type: 0x7000000a, Size: 1 << 15, Name: name(".nv.shared.f")},
		},
		symbol:     elf.Sym64{Name: name("f"), Info: function, Other: 0x10, Shndx: attributeSection},
		relocation: elf.Rela64{Info: elf.R_INFO(2, 1)},
	}
	copy(c.header.Ident[:], "\x7fELF\x02\x01\x01")
	c.header.Shoff = uint64(binary.Size(c.header))
	for i := namesSection; i < sharedSection; i++ {
		c.sections[i].Off = c.header.Shoff
		c.header.Shoff += c.sections[i].Size
	}
	if change != nil {
		change(&c)
	}
	symbols := []elf.Sym64{{}, c.symbol, {Name: name("helper"), Info: function}}
	return packed(c.header, []byte(names), symbols, []byte(attributes), c.relocation, c.sections)
}

func member(kind uint16, flags uint64, code string) string {
	return packed(kind, uint16(0x101), uint32(64), uint64(len(code)), [24]byte{}, flags, [16]byte{}, []byte(code))
}

func fatbin(members ...string) string {
	inside := strings.Join(members, "")
	return packed(uint32(0xba55ed50), uint16(1), uint16(16), uint64(len(inside)), []byte(inside))
}

func sampleFatbin() string {
	return fatbin(member(2, 0x11, sampleCubin(nil)), member(1, 0x11, samplePTX+"\x00\x00"))
}

func read(t *testing.T, code string) Image {
	t.Helper()
	image, err := Read(code)
	require.NoError(t, err)
	return image
}

func assertRefused(t *testing.T, code, phrase string) {
	t.Helper()
	_, err := Read(code)
	assert.Equal(t, status.BadArgument, status.Of(err))
	assert.ErrorContains(t, err, phrase)
}

func TestPTXTellsItsKernelsAndTheirParameters(t *testing.T) {
	kernels := map[string][]Parameter{"f": fromPTX, "bare": {}, "textured": nil}
	assert.Equal(t, Image{Kind: PTX, Code: samplePTX, Kernels: kernels}, read(t, "\ufeff"+samplePTX+"\x00"))
	assert.Equal(t, kernels, read(t, strings.ReplaceAll(samplePTX, "\n", "\r\n")).Kernels)
	start, _, _ := strings.Cut(samplePTX, "f_param_3")
	assertRefused(t, start, "the PTX is cut short")
	assertRefused(t, samplePTX[:len(samplePTX)-3], "brackets do not match")
}

func TestOtherTextIsSourceAndOtherBytesAreRefused(t *testing.T) {
	assert.Equal(t, Source, read(t, "// .version 8.0\n__global__ void f() {}").Kind)
	assertRefused(t, " \n\x00", "empty")
	assertRefused(t, "PK\x03\x04", "not CUDA source")
	assertRefused(t, "v\x00o\x00i\x00d\x00", "not CUDA source")
}

func TestACubinTellsItsKernelsAndTheirSizes(t *testing.T) {
	code := sampleCubin(nil)
	assert.Equal(t, Image{Kind: Cubin, Code: code, Kernels: map[string][]Parameter{"f": fromCubin}}, read(t, code))
}

func TestDamagedCubinsAreRefused(t *testing.T) {
	for phrase, change := range map[string]func(*cubinParts){
		"not for a GPU":          func(c *cubinParts) { c.header.Machine = uint16(elf.EM_X86_64) },
		"tables cannot be read":  func(c *cubinParts) { c.header.Shoff = 1 << 40 },
		"beyond its end":         func(c *cubinParts) { c.sections[attributeSection].Size = 1 << 62 },
		"part of it lies beyond": func(c *cubinParts) { c.sections[attributeSection].Size -= 4 },
		"a section's header":     func(c *cubinParts) { c.sections[attributeSection].Link = 6 },
		"symbols cannot be read": func(c *cubinParts) { c.sections[symbolSection].Size-- },
		"in no section":          func(c *cubinParts) { c.symbol.Shndx = 6 },
		"table of relocations":   func(c *cubinParts) { c.sections[relocationSection].Entsize = 0 },
		"a relocation points":    func(c *cubinParts) { c.relocation.Info = elf.R_INFO(3, 1) },
		"points outside":         func(c *cubinParts) { c.relocation.Off = 1 << 20 },
		"parameter has no size":  func(c *cubinParts) { c.sections[attributeSection].Size -= 16 },
	} {
		assertRefused(t, sampleCubin(change), phrase)
		assertRefused(t, fatbin(member(2, 0x11, sampleCubin(change))), phrase)
	}
}

func TestAFatbinTellsWhatItsPlainMembersDo(t *testing.T) {
	cubin, ptx := member(2, 0x11, sampleCubin(nil)), member(1, 0x11, samplePTX)
	for _, code := range []string{sampleFatbin(), fatbin(ptx, cubin)} {
		image := read(t, code)
		assert.Equal(t, fromPTX, image.Kernels["f"])
		assert.False(t, image.Partial)
	}
	image := read(t, fatbin(cubin, member(1, 0x2011, "\xf0 compressed")))
	assert.Equal(t, fromCubin, image.Kernels["f"])
	assert.True(t, image.Partial)

	assertRefused(t, fatbin(), "holds no code")
	assertRefused(t, fatbin(cubin, ptx[:len(ptx)-1]), "beyond its end")
	assertRefused(t, fatbin(member(1, 0x11, "text")), "should be PTX")
}

func TestEveryTruncatedBinaryIsRefused(t *testing.T) {
	for _, code := range []string{sampleCubin(nil), sampleFatbin()} {
		for length := len(elfMagic); length < len(code); length++ {
			assertRefused(t, code[:length], "cut short or damaged")
		}
	}
}

func TestNoDamageMakesTheReaderPanic(t *testing.T) {
	samples := []string{sampleCubin(nil), sampleFatbin(), samplePTX}
	rapid.Check(t, func(t *rapid.T) {
		code := []byte(samples[rapid.IntRange(0, len(samples)-1).Draw(t, "sample")])
		// Damage builds up, at places that a stride spreads evenly: rapid itself favours the start.
		at, stride := 0, rapid.IntRange(1, len(code)).Draw(t, "stride")
		for _, value := range rapid.SliceOfN(rapid.Byte(), 8, 8).Draw(t, "values") {
			at = (at + 37*stride) % len(code)
			code[at] = ^value
			if _, err := Read(string(code)); err != nil {
				require.Equal(t, status.BadArgument, status.Of(err))
			}
		}
	})
}
