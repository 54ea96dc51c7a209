// The tensor cores' matrix instructions. A warp adds the product of A, 16 x K, and B, K x 8, to 16 x 8 sums.
//
// Each lane holds a fragment of each matrix. A row of A and a column of B are WORDS words of 32 bits. A word has
// 2 halves (K = 16) or 32 bits (K = 256), the first of them lowest, so both instructions have the same fragments.
//
// All 32 lanes of a warp must make the same call together. A kernel compiles for any card, but stops with an error
// where its code is for a capability below the instruction's: see Features in core/pipeline. Without __CUDA_ARCH__
// the simulated driver stands in for the instructions.
#pragma once

namespace mma {

constexpr int ROWS = 16, COLUMNS = 8, WORDS = 8;

// Aligned so that fragments stored lane after lane take one coalesced load.
struct __align__(16) A {
    unsigned words[4];
};
struct __align__(8) B {
    unsigned words[2];
};
template <class T>
struct __align__(16) Sums {
    T values[4];
};

// The row of A to which a lane's words[i] belongs, and which word of that row it is.
__device__ constexpr int a_row(int lane, int i) { return lane / 4 + 8 * (i % 2); }
__device__ constexpr int a_word(int lane, int i) { return lane % 4 + 4 * (i / 2); }

// The column of B to which a lane's words belong, and which word of that column words[i] is.
__device__ constexpr int b_column(int lane) { return lane / 4; }
__device__ constexpr int b_word(int lane, int i) { return lane % 4 + 4 * i; }

// The place of a lane's values[i] among the sums.
__device__ constexpr int sum_row(int lane, int i) { return lane / 4 + 8 * (i / 2); }
__device__ constexpr int sum_column(int lane, int i) { return 2 * (lane % 4) + i % 2; }

// Rounds two floats to the nearest halves, ties to even, and makes a word of them. Subnormal halves are kept, and
// magnitudes from 65520 on become infinite. It works on every card.
__device__ __forceinline__ unsigned pack_halves(float first, float second) {
    unsigned word;
#if !defined(__CUDA_ARCH__)
    word = cusim_to_half(first) | cusim_to_half(second) << 16;
#elif __CUDA_ARCH__ >= 800
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(first), "f"(second));
#else
    asm("{ .reg .b16 low, high; cvt.rn.f16.f32 low, %1; cvt.rn.f16.f32 high, %2; mov.b32 %0, {low, high}; }"
        : "=r"(word)
        : "f"(first), "f"(second));
#endif
    return word;
}

// Adds the product of two matrices of halves, from capability 7.5 on.
//
// The products are exact, but PTX leaves the order and the rounding of the sums open, so the bits differ between
// cards. Cards align the terms with the largest and cut off what lies more than 23 to 25 bits below it. Allow each
// call an error of 20 * 2^-23 * (|old sum| + the sum of |a| |b|), where a subnormal half counts as 2^-14.
__device__ __forceinline__ void multiply_halves(Sums<float>& sums, const A& a, const B& b) {
#if !defined(__CUDA_ARCH__)
    cusim_mma(sums.values, a.words, b.words);
#elif __CUDA_ARCH__ >= 800
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums.values[0]), "+f"(sums.values[1]), "+f"(sums.values[2]), "+f"(sums.values[3])
        : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[0]), "r"(b.words[1]));
#elif __CUDA_ARCH__ >= 750
#pragma unroll
    for (int i = 0; i < 2; i++) {
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(sums.values[0]), "+f"(sums.values[1]), "+f"(sums.values[2]), "+f"(sums.values[3])
            : "r"(a.words[2 * i]), "r"(a.words[2 * i + 1]), "r"(b.words[i]));
    }
#else
    __trap();
#endif
}

// Adds the product of two matrices of bits, which counts those set in both a row and a column, from capability 8.0 on.
__device__ __forceinline__ void multiply_bits(Sums<int>& sums, const A& a, const B& b) {
#if !defined(__CUDA_ARCH__)
    cusim_mma(sums.values, a.words, b.words);
#elif __CUDA_ARCH__ >= 800
    asm volatile(
        "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums.values[0]), "+r"(sums.values[1]), "+r"(sums.values[2]), "+r"(sums.values[3])
        : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[0]), "r"(b.words[1]));
#else
    __trap();
#endif
}

}  // namespace mma
