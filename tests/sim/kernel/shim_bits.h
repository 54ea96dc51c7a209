// Integer intrinsics and bit casts.
#pragma once

// Keeps a parameter out of template deduction, so that it converts as with CUDA's plain overloads.
template <class T>
struct cusim_identity {
  using type = T;
};
template <class T>
using cusim_same = typename cusim_identity<T>::type;

template <class To, class From>
To cusim_bit_cast(From from) {
  To to{};
  __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

inline int __float_as_int(float x) { return cusim_bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return cusim_bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return cusim_bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return cusim_bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return cusim_bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return cusim_bit_cast<double>(x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline ::cusim::Bits cusim_join(unsigned high, unsigned low) {
  return ::cusim::Bits{high} << 32 | low;
}
inline double __hiloint2double(int high, int low) {
  return cusim_bit_cast<double>(cusim_join(high, low));
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }

inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(::cusim::Bits{a} * b >> 32); }
inline int __mulhi(int a, int b) { return int(static_cast<long long>(a) * b >> 32); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__uint128_t{a} * b >> 64);
}
inline long long __mul64hi(long long a, long long b) {
  return static_cast<long long>(__int128_t{a} * b >> 64);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return unsigned(cusim_join(high, low) << (shift & 31) >> 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return unsigned(cusim_join(high, low) >> (shift & 31));
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned result = 0;
  for (int byte = 0; byte < 4; ++byte) {
    result |= unsigned(cusim_join(high, low) >> 8 * (selectors >> 4 * byte & 7) & 0xff) << 8 * byte;
  }
  return result;
}
