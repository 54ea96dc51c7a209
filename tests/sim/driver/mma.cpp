// The layouts are those of PTX's manual. They are not taken from kernels/cuda/mma.cuh, so that a
// mistake there shows.
#include "mma.h"

#include <cmath>
#include <cstring>

namespace cusim {
namespace {

constexpr int rows = 16, columns = 8, words = 8;

// A warp's fragments, put together.
template <class Sum>
struct Matrices {
  unsigned a[rows][words], b[columns][words];
  Sum sums[rows][columns];
};

// Each group of four lanes has two rows of A and of the sums, 8 apart, and one column of B.
template <class Sum, class Multiply>
void with_matrices(const Fragments (&lanes)[warp_threads], Multiply multiply) {
  Matrices<Sum> m;
  for (unsigned lane = 0; lane < warp_threads; ++lane) {
    const unsigned group = lane / 4, member = lane % 4;
    const Fragments &own = lanes[lane];
    m.a[group][member] = own.a[0];
    m.a[group + 8][member] = own.a[1];
    m.a[group][member + 4] = own.a[2];
    m.a[group + 8][member + 4] = own.a[3];
    m.b[group][member] = own.b[0];
    m.b[group][member + 4] = own.b[1];
    std::memcpy(&m.sums[group][2 * member], own.sums, 2 * sizeof(Sum));
    std::memcpy(&m.sums[group + 8][2 * member], static_cast<Sum *>(own.sums) + 2, 2 * sizeof(Sum));
  }
  multiply(m);
  for (unsigned lane = 0; lane < warp_threads; ++lane) {
    Sum *own = static_cast<Sum *>(lanes[lane].sums);
    std::memcpy(own, &m.sums[lane / 4][lane % 4 * 2], 2 * sizeof(Sum));
    std::memcpy(own + 2, &m.sums[lane / 4 + 8][lane % 4 * 2], 2 * sizeof(Sum));
  }
}

// Four columns at a time. A cast from one type to the other keeps the bits.
using Floats = float __attribute__((vector_size(16)));
using Ints = int __attribute__((vector_size(16)));

Floats magnitude(Floats x) { return Floats(Ints(x) & 0x7fffffff); }
Floats power_below(Floats x) { return Floats(Ints(x) & 0x7f800000); }
Floats larger(Floats x, Floats y) { return x > y ? x : y; }

struct Halves {
  Floats value;
  Floats scale;  // 2 to the exponent, which is -14 for a subnormal. 0 for zero.
};

Halves decode(Ints bits) {
  const Ints exponent = bits >> 10 & 31, fraction = bits & 1023;
  const Floats scale = Floats(((exponent > 0 ? exponent : 1) + 127 - 15) << 23);
  Floats size = __builtin_convertvector(exponent > 0 ? fraction + 1024 : fraction, Floats);
  size = exponent < 31 ? size * 0x1p-10f * scale : Floats(0x7f800000 | fraction << 13);
  return {bits >> 15 & 1 ? -size : size, size == 0 ? 0 : scale};
}

// Cards add some products and the old sum in one step. They align the terms by their exponents, cut
// each off, add exactly, and cut off the result. This keeps 23 bits below the largest exponent,
// which is less than any card with these instructions is known to keep.
constexpr int terms = 8;

Floats add_terms(Floats sum, const Halves *a, const Halves *b) {
  Floats products[terms], scale{}, rounded = sum;
  for (int k = 0; k < terms; ++k) {
    products[k] = a[k].value * b[k].value;  // Exact.
    rounded += products[k];
    scale = larger(scale, a[k].scale * b[k].scale);
  }
  const Ints plain = (scale == 0) | ~(magnitude(rounded) < INFINITY);
  const Floats unit = plain ? 1 : larger(scale, power_below(sum)) * 0x1p-23f, per_unit = 1 / unit;
  const auto units = [&](Floats x) { return __builtin_convertvector(plain ? 0 : x * per_unit, Ints); };
  Ints total = units(sum);
  for (const Floats &product : products) total += units(product);
  const Floats nearest = __builtin_convertvector(total, Floats);
  const Ints excess = __builtin_convertvector(nearest, Ints) - total;
  const Ints rounded_up = total > 0 ? excess > 0 : excess < 0;  // -1 where true.
  return plain ? rounded : Floats(Ints(nearest) + rounded_up) * unit;
}

int count_bits(Bits x) {  // The baseline processor has no instruction for it.
  x -= x >> 1 & 0x5555555555555555;
  x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
  return int(((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

}  // namespace

void multiply_halves(const Fragments (&lanes)[warp_threads]) {
  with_matrices<float>(lanes, [](Matrices<float> &m) {
    const auto four_lines = [](const unsigned(*line)[words], int k) {
      const Ints word{int(line[0][k / 2]), int(line[1][k / 2]), int(line[2][k / 2]), int(line[3][k / 2])};
      return decode(word >> k % 2 * 16);
    };
    Halves a[rows][2 * words], b[columns / 4][2 * words];
    for (int k = 0; k < 2 * words; ++k) {
      for (int column = 0; column < columns; column += 4) b[column / 4][k] = four_lines(m.b + column, k);
      for (int row = 0; row < rows; row += 4) {
        const Halves four = four_lines(m.a + row, k);
        for (int i = 0; i < 4; ++i) a[row + i][k] = {four.value[i] - Floats{}, four.scale[i] - Floats{}};
      }
    }
    for (int k = 0; k < 2 * words; k += terms) {
      for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; column += 4) {
          Floats sum;
          std::memcpy(&sum, &m.sums[row][column], sizeof sum);
          sum = add_terms(sum, a[row] + k, b[column / 4] + k);
          std::memcpy(&m.sums[row][column], &sum, sizeof sum);
        }
      }
    }
  });
}

void multiply_bits(const Fragments (&lanes)[warp_threads]) {
  with_matrices<unsigned>(lanes, [](Matrices<unsigned> &m) {
    Bits a[rows][words / 2], b[columns][words / 2];
    std::memcpy(a, m.a, sizeof a);
    std::memcpy(b, m.b, sizeof b);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        for (int i = 0; i < words / 2; ++i) m.sums[row][column] += count_bits(a[row][i] & b[column][i]);
      }
    }
  });
}

}  // namespace cusim
