// Vector types with CUDA's alignment, and loads and stores with cache hints.
#pragma once

#define CUSIM_VECTORS(name, T)                                                  \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  constexpr name##1 make_##name##1(T x) { return {x}; }                         \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }         \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

CUSIM_VECTORS(char, signed char)
CUSIM_VECTORS(uchar, unsigned char)
CUSIM_VECTORS(short, short)
CUSIM_VECTORS(ushort, unsigned short)
CUSIM_VECTORS(int, int)
CUSIM_VECTORS(uint, unsigned)
CUSIM_VECTORS(long, long)
CUSIM_VECTORS(ulong, unsigned long)
CUSIM_VECTORS(longlong, long long)
CUSIM_VECTORS(ulonglong, unsigned long long)
CUSIM_VECTORS(float, float)
CUSIM_VECTORS(double, double)
#undef CUSIM_VECTORS

using dim3 = ::cusim::Index3;

#define CUSIM_HINTED(load, store)               \
  template <class T>                            \
  T load(const T *address) {                    \
    return *address;                            \
  }                                             \
  template <class T>                            \
  void store(T *address, cusim_same<T> value) { \
    *address = value;                           \
  }

CUSIM_HINTED(__ldg, __stwb)
CUSIM_HINTED(__ldcg, __stcg)
CUSIM_HINTED(__ldcs, __stcs)
CUSIM_HINTED(__ldcv, __stwt)
#undef CUSIM_HINTED
