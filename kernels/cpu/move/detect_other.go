//go:build !amd64

package move

const vectorised = false

// The routines of other processors are never called, since nothing here is vectorised.
var (
	streamAVX2                       func(dst, src *byte, blocks int)
	pickAVX2                         func(dst *byte, dstStep int, src *byte, srcStep int, places *[16]byte, vectors int)
	transpose8AVX2, transpose16AVX2  func(dst *byte, dstPitch int, src *byte, srcPitch, down, across int)
	prefetchLines                    func(address uintptr, bytes int)
	transpose32AVX2, transpose64AVX2 func(dst *byte, dstPitch int, src *byte, srcPitch, down, across int)
)
