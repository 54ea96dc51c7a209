// Arithmetic. Each function charges the virtual clock; bare operators are paid for by their loop.
#pragma once

template <class T>
[[gnu::always_inline]] inline T cusim_charged(int multiply_adds, T result) {
  ::cusim::fuel -= sizeof(T) == 8 ? multiply_adds * ::cusim::cost::float64 : multiply_adds;
  return result;
}

#define CUSIM_UNARY(name, weight)                                                         \
  inline double name(double x) { return cusim_charged(weight, __builtin_##name(x)); }     \
  inline float name##f(float x) { return cusim_charged(weight, __builtin_##name##f(x)); } \
  inline float name(float x) { return name##f(x); }

#define CUSIM_BINARY(name, Second)                                                  \
  inline double name(double x, Second(double) y) {                                  \
    return cusim_charged(::cusim::cost::transcendental, __builtin_##name(x, y));    \
  }                                                                                 \
  inline float name##f(float x, Second(float) y) {                                  \
    return cusim_charged(::cusim::cost::transcendental, __builtin_##name##f(x, y)); \
  }                                                                                 \
  inline float name(float x, Second(float) y) { return name##f(x, y); }
#define CUSIM_REAL(T) T
#define CUSIM_INT(T) int
#define CUSIM_INT_POINTER(T) int *

CUSIM_UNARY(fabs, 1)
CUSIM_UNARY(floor, 1)
CUSIM_UNARY(ceil, 1)
CUSIM_UNARY(trunc, 1)
CUSIM_UNARY(rint, 1)
CUSIM_UNARY(nearbyint, 1)
CUSIM_UNARY(round, 1)
CUSIM_UNARY(sqrt, ::cusim::cost::root)
CUSIM_UNARY(cbrt, ::cusim::cost::transcendental)
CUSIM_UNARY(exp, ::cusim::cost::transcendental)
CUSIM_UNARY(exp2, ::cusim::cost::transcendental)
CUSIM_UNARY(expm1, ::cusim::cost::transcendental)
CUSIM_UNARY(log, ::cusim::cost::transcendental)
CUSIM_UNARY(log2, ::cusim::cost::transcendental)
CUSIM_UNARY(log10, ::cusim::cost::transcendental)
CUSIM_UNARY(log1p, ::cusim::cost::transcendental)
CUSIM_UNARY(sin, ::cusim::cost::transcendental)
CUSIM_UNARY(cos, ::cusim::cost::transcendental)
CUSIM_UNARY(tan, ::cusim::cost::transcendental)
CUSIM_UNARY(asin, ::cusim::cost::transcendental)
CUSIM_UNARY(acos, ::cusim::cost::transcendental)
CUSIM_UNARY(atan, ::cusim::cost::transcendental)
CUSIM_UNARY(sinh, ::cusim::cost::transcendental)
CUSIM_UNARY(cosh, ::cusim::cost::transcendental)
CUSIM_UNARY(tanh, ::cusim::cost::transcendental)
CUSIM_UNARY(erf, ::cusim::cost::transcendental)
CUSIM_UNARY(erfc, ::cusim::cost::transcendental)
CUSIM_BINARY(pow, CUSIM_REAL)
CUSIM_BINARY(hypot, CUSIM_REAL)
CUSIM_BINARY(atan2, CUSIM_REAL)
CUSIM_BINARY(fmod, CUSIM_REAL)
CUSIM_BINARY(nextafter, CUSIM_REAL)
CUSIM_BINARY(ldexp, CUSIM_INT)
CUSIM_BINARY(scalbn, CUSIM_INT)
CUSIM_BINARY(frexp, CUSIM_INT_POINTER)
#undef CUSIM_UNARY
#undef CUSIM_BINARY
#undef CUSIM_REAL
#undef CUSIM_INT
#undef CUSIM_INT_POINTER

// The reduction to [-1/4, 1/4] is exact, so multiples of one half give exact zeros and ones.
inline void cusim_sincospi(double x, double &sine, double &cosine) {
  const double turn = __builtin_fmod(x, 2);
  const double quadrant = __builtin_rint(2 * turn);
  const long double angle = (turn - quadrant / 2) * 3.14159265358979323846264338327950288L;
  const double s = double(__builtin_sinl(angle)), c = double(__builtin_cosl(angle));
  const double cycle[] = {s, c, 0 - s, -c};
  const int first = turn == turn ? int(quadrant) : 0;
  sine = cycle[first & 3];
  cosine = cycle[(first + 1) & 3];
}

// Defines the functions for type T under the suffix f, which may be empty.
#define CUSIM_MATH(T, f, builtin)                                                              \
  inline T fma##f(T a, T b, T c) { return cusim_charged(1, __builtin_fma##builtin(a, b, c)); } \
  inline T fmin##f(T a, T b) { return cusim_charged(1, a < b || b != b ? a : b); }             \
  inline T fmax##f(T a, T b) { return cusim_charged(1, a > b || b != b ? a : b); }             \
  inline T copysign##f(T a, T b) { return __builtin_copysign##builtin(a, b); }                 \
  inline T rsqrt##f(T x) { return 1 / sqrt(x); }                                               \
  inline int ilogb##f(T x) { return __builtin_ilogb##builtin(x); }                             \
  inline long long llrint##f(T x) { return __builtin_llrint##builtin(x); }                     \
  inline long long llround##f(T x) { return __builtin_llround##builtin(x); }                   \
  inline void sincos##f(T x, T *sine, T *cosine) { *sine = sin(x), *cosine = cos(x); }         \
  inline void sincospi##f(T x, T *sine, T *cosine) {                                           \
    double s, c;                                                                               \
    cusim_sincospi(x, s, c);                                                                   \
    *sine = cusim_charged(::cusim::cost::transcendental, T(s)), *cosine = T(c);                \
  }                                                                                            \
  inline T sinpi##f(T x) {                                                                     \
    T s, c;                                                                                    \
    return sincospi##f(x, &s, &c), s;                                                          \
  }                                                                                            \
  inline T cospi##f(T x) {                                                                     \
    T s, c;                                                                                    \
    return sincospi##f(x, &s, &c), c;                                                          \
  }

CUSIM_MATH(double, , )
CUSIM_MATH(float, , f)
CUSIM_MATH(float, f, f)
#undef CUSIM_MATH

#define CUSIM_ROUNDED(T, prefix)                                                              \
  inline T __##prefix##add_rn(T a, T b) { return cusim_charged(1, a + b); }                   \
  inline T __##prefix##sub_rn(T a, T b) { return cusim_charged(1, a - b); }                   \
  inline T __##prefix##mul_rn(T a, T b) { return cusim_charged(1, a * b); }                   \
  inline T __##prefix##div_rn(T a, T b) { return cusim_charged(::cusim::cost::root, a / b); } \
  inline T __##prefix##rcp_rn(T x) { return __##prefix##div_rn(1, x); }                       \
  inline T __##prefix##sqrt_rn(T x) { return sqrt(x); }                                       \
  inline bool isnan(T x) { return __builtin_isnan(x); }                                       \
  inline bool isinf(T x) { return __builtin_isinf(x); }                                       \
  inline bool isfinite(T x) { return __builtin_isfinite(x); }                                 \
  inline bool signbit(T x) { return __builtin_signbit(x); }                                   \
  inline T abs(T x) { return fabs(x); }

CUSIM_ROUNDED(double, d)
CUSIM_ROUNDED(float, f)
#undef CUSIM_ROUNDED

inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __fmaf_rn(float a, float b, float c) { return fma(a, b, c); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __expf(float x) { return exp(x); }
inline float __logf(float x) { return log(x); }
inline float __log2f(float x) { return log2(x); }
inline float __powf(float x, float y) { return pow(x, y); }
inline float __sinf(float x) { return sin(x); }
inline float __cosf(float x) { return cos(x); }
inline float __double2float_rn(double x) { return float(x); }
inline double __ll2double_rn(long long x) { return double(x); }
inline long long __double2ll_rn(double x) { return llrint(x); }
inline int __double2int_rn(double x) { return int(llrint(x)); }
inline int __float2int_rn(float x) { return int(llrint(x)); }
inline double nan(const char *) { return __builtin_nan(""); }
inline float nanf(const char *) { return __builtin_nanf(""); }

inline int abs(int x) { return __builtin_abs(x); }
inline long abs(long x) { return __builtin_labs(x); }
inline long long abs(long long x) { return __builtin_llabs(x); }
inline long long llabs(long long x) { return __builtin_llabs(x); }

// Mixed signedness converts to unsigned, as in CUDA.
#define CUSIM_MIN_MAX(A, B, Result)                                                             \
  inline Result min(A a, B b) { return cusim_same<Result>(a) < cusim_same<Result>(b) ? a : b; } \
  inline Result max(A a, B b) { return cusim_same<Result>(a) > cusim_same<Result>(b) ? a : b; }
#define CUSIM_INTEGER_MIN_MAX(T)                    \
  CUSIM_MIN_MAX(T, T, T)                            \
  CUSIM_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  CUSIM_MIN_MAX(T, unsigned T, unsigned T)          \
  CUSIM_MIN_MAX(unsigned T, T, unsigned T)
#define CUSIM_REAL_MIN_MAX(A, B, Result)                             \
  inline Result min(A a, B b) { return fmin(Result(a), Result(b)); } \
  inline Result max(A a, B b) { return fmax(Result(a), Result(b)); }

CUSIM_INTEGER_MIN_MAX(int)
CUSIM_INTEGER_MIN_MAX(long)
CUSIM_INTEGER_MIN_MAX(long long)
CUSIM_REAL_MIN_MAX(float, float, float)
CUSIM_REAL_MIN_MAX(double, double, double)
CUSIM_REAL_MIN_MAX(float, double, double)
CUSIM_REAL_MIN_MAX(double, float, double)
#undef CUSIM_MIN_MAX
#undef CUSIM_INTEGER_MIN_MAX
#undef CUSIM_REAL_MIN_MAX
