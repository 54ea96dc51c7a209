package array

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cuferry/core/status"
	"cuferry/tests/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]Bytes{
		"512M": 512 * MiB, "1.5 GiB": 1536 * MiB, "1gb": GiB, " 4096 ": 4096, "2k": 2048, ".5T": 512 * GiB,
		"100 B": 100, "1e3": 1000, "0": 0,
	} {
		got, err := ParseBytes(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "M", "-1", "1,5G", "1.5.2", "12 parsecs", "1iB", "inf", "nan", "1e99", "0.5", "0x10"} {
		_, err := ParseBytes(text)
		assert.Equal(t, status.BadArgument, status.Of(err), text)
	}
}

func TestNewViewRefusesWhatCouldOverflow(t *testing.T) {
	const address = 1 << 30
	for phrase, layout := range map[string]Layout{
		"negative size":      {Shape: []int{0, -1}},
		"too large":          {Shape: []int{1 << 32, 1 << 32}},
		"large to address":   {Shape: []int{0, math.MaxInt}},
		"is too large to":    {Order: Strided, Shape: []int{3}, Strides: []Bytes{math.MinInt64}},
		"end of the address": {Order: Strided, Shape: []int{3}, Strides: []Bytes{-address}},
	} {
		_, err := NewView("x", address, layout)
		assert.ErrorContains(t, err, phrase)
	}
	empty, err := NewView("x", 0, Layout{Shape: []int{5, 0}})
	require.NoError(t, err)
	assert.Zero(t, empty.Bytes())
}

// covered counts how many elements of a two-axis view hold each byte.
func covered(v View) map[uintptr]int {
	counts, m := map[uintptr]int{}, v.Matrix()
	for i := range m.Rows * m.Cols {
		for b := range uintptr(m.DType.Size()) {
			counts[uintptr(m.At(i/m.Cols, i%m.Cols))+b]++
		}
	}
	return counts
}

func TestOverlapAgreesWithCountingBytes(t *testing.T) {
	draw := func(t *rapid.T) View {
		stride := func() Bytes { return Bytes(rapid.IntRange(-60, 60).Draw(t, "stride")) }
		length := func() int { return rapid.IntRange(1, 4).Draw(t, "length") }
		view, err := NewView("v", uintptr(1<<20+rapid.IntRange(0, 80).Draw(t, "offset")), Layout{
			DType: rapid.SampledFrom([]DType{Int8, Float32, Float64}).Draw(t, "dtype"),
			Order: Strided, Shape: []int{length(), length()}, Strides: []Bytes{stride(), stride()},
		})
		require.NoError(t, err)
		return view
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := draw(t), draw(t)
		inB, shared, repeated := covered(b), false, false
		for address, count := range covered(a) {
			shared, repeated = shared || inB[address] > 0, repeated || count > 1
		}
		assert.Equal(t, shared, overlap(a, b))
		assert.True(t, !repeated || a.overlapsItself())
	})
}

func TestHugeInterleavedViewsAreToldApart(t *testing.T) {
	columns := func(first, count int) View {
		view, err := NewView("v", uintptr(1<<30+8*first), Layout{Order: Strided, Shape: []int{1e9, count}, Strides: []Bytes{800, 8}})
		require.NoError(t, err)
		return view
	}
	require.NoError(t, CheckOutput(columns(0, 40), columns(40, 60)))
	require.Error(t, CheckOutput(columns(0, 41), columns(40, 60)))
}

// drawMatrix returns a matrix in some layout, within memory full of noise.
func drawMatrix(t *rapid.T, dtype DType, rows, cols int) (Matrix, []byte) {
	flipped := rapid.Bool().Draw(t, "column-major")
	if flipped {
		rows, cols = cols, rows
	}
	step := dtype.Bytes(rapid.SampledFrom([]int{1, 1, 1, 1, 2, 3, 7}).Draw(t, "step"))
	pitch := step*Bytes(cols) + Bytes(rapid.SampledFrom([]int{0, 0, 3, 64}).Draw(t, "padding"))
	memory := make([]byte, int(pitch)*rows+256)
	_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "noise")}).Read(memory)
	m := Matrix{unsafe.Pointer(&memory[rapid.IntRange(64, 128).Draw(t, "offset")]), dtype, Host, rows, cols, pitch, step}
	if rapid.Bool().Draw(t, "upside down") {
		m.Base, m.RowStride = m.At(rows-1, 0), -pitch
	}
	if rapid.IntRange(0, 3).Draw(t, "backwards") == 3 {
		m.Base, m.ColStride = m.At(0, cols-1), -step
	}
	if flipped {
		m = m.T()
	}
	return m, memory
}

func TestCopyMovesEveryElementAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]DType{Int8, Int16, Float32, Float64, Complex128}).Draw(t, "dtype")
		rows, cols := rapid.IntRange(1, 70).Draw(t, "rows"), rapid.SampledFrom([]int{1, 3, 8, 21, 32, 45, 256, 300, 2100}).Draw(t, "cols")
		if cols >= 45 && rows <= 8 { // enough for a relay, and for more than one
			rows += relayRows / (1 + rows%2)
		}
		dst, memory := drawMatrix(t, dtype, rows, cols)
		src, source := drawMatrix(t, dtype, rows, cols)
		want, before := bytes.Clone(memory), bytes.Clone(source)
		for i := range rows * cols {
			offset := uintptr(dst.At(i/cols, i%cols)) - uintptr(unsafe.Pointer(&memory[0]))
			copy(want[offset:], unsafe.Slice((*byte)(src.At(i/cols, i%cols)), dtype.Size()))
		}
		rapid.SampledFrom([]func(dst, src Matrix){Copy, Stream}).Draw(t, "function")(dst, src)
		require.True(t, bytes.Equal(want, memory) && bytes.Equal(before, source))
		runtime.KeepAlive(source)
	})
}

func TestLoadGivesTheSameFromEveryLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]DType{Int8, Uint8, Int16, Uint16, Float16, Int32}).Draw(t, "dtype")
		m, memory := drawMatrix(t, dtype, 3, rapid.SampledFrom([]int{5, 33, 47, 1100}).Draw(t, "cols"))
		whole, one := make([]float64, m.Cols-1), make([]float64, 1)
		m.Load(whole, 2, 1)
		for i, got := range whole {
			if m.Load(one, 2, 1+i); got != one[0] && !(math.IsNaN(got) && math.IsNaN(one[0])) {
				t.Fatalf("element %d is %v, and %v by itself", i, got, one[0])
			}
		}
		runtime.KeepAlive(memory)
	})
}

func TestPiecesCoverTheMatrixInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, cols := rapid.IntRange(0, 30).Draw(t, "rows"), rapid.IntRange(0, 30).Draw(t, "cols")
		size := Bytes(rapid.IntRange(8, 1000).Draw(t, "size"))
		m := Dense(unsafe.Pointer(&make([]float64, 901)[0]), Float64, rows, cols)
		pieces, done := m.Cut(size), Bytes(0)
		for i := range pieces.Count {
			piece, offset := pieces.At(i)
			require.Equal(t, done, offset)
			require.True(t, piece.Base == unsafe.Add(m.Base, offset) && piece.Contiguous() && piece.Bytes() <= size)
			done += piece.Bytes()
		}
		require.Equal(t, m.Bytes(), done)
	})
}
