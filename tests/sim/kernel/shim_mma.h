// What kernels/cuda/mma.cuh calls in place of its inline PTX.
#pragma once

inline void cusim_mma(::cusim::Exchange kind, void *sums, const unsigned *a, const unsigned *b) {
  ::cusim::fuel -= ::cusim::cost::mma;
  const ::cusim::Fragments fragments{a, b, sums};
  ::cusim::warp_exchange(kind, ~0u, reinterpret_cast<::cusim::Bits>(&fragments));
}
inline void cusim_mma(float (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  cusim_mma(::cusim::Exchange::mma_halves, sums, a, b);
}
inline void cusim_mma(int (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  cusim_mma(::cusim::Exchange::mma_bits, sums, a, b);
}

// The bits of the nearest half, ties to even.
inline unsigned cusim_to_half(float x) {
  if (x != x) return 0x7fff;
  const unsigned sign = __float_as_uint(x) >> 16 & 0x8000;
  const float size = __builtin_fabsf(x);
  if (size >= 65520) return sign | 0x7c00;
  // The last place of a float from 0.5 to 1 is that of a subnormal half.
  if (size < 0x1p-14f) return sign | (__float_as_uint(size + 0.5f) - __float_as_uint(0.5f));
  const unsigned bits = __float_as_uint(size) - ((127 - 15) << 23);
  return sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}
