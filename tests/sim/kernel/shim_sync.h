// Barriers, warp collectives and atomics.
#pragma once

inline void __syncthreads() { ::cusim::block_barrier(false); }
inline int __syncthreads_count(int vote) { return ::cusim::block_barrier(vote).yes; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

inline void __threadfence() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned nanoseconds) { ::cusim::sleep_thread(nanoseconds); }
[[noreturn]] inline void __trap() { ::cusim::trap(); }

inline void __syncwarp(unsigned mask = ~0u) {
  ::cusim::warp_exchange(::cusim::Exchange::sync, mask, 0);
}

// CUDA promises no convergence, and here there is none.
inline unsigned __activemask() { return 1u << ::cusim::lane(); }

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return unsigned(::cusim::warp_exchange(::cusim::Exchange::ballot, mask, vote != 0));
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  const auto bits = cusim_bit_cast<::cusim::Bits>(value);
  return unsigned(::cusim::warp_exchange(::cusim::Exchange::match, mask, bits));
}

// A source outside the caller's group of `width` lanes leaves the caller its own value.
template <class T>
auto cusim_shuffle(unsigned mask, T value, unsigned source, int width) {
  const unsigned lane = ::cusim::lane();
  if ((source ^ lane) >= unsigned(width)) source = lane;
  const auto bits = cusim_bit_cast<::cusim::Bits>(+value);
  return cusim_bit_cast<decltype(+value)>(
      ::cusim::warp_exchange(::cusim::Exchange::shuffle, mask, bits, source));
}
template <class T>
auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return cusim_shuffle(mask, value, (::cusim::lane() & -width) | (source & (width - 1)), width);
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return cusim_shuffle(mask, value, ::cusim::lane() - delta, width);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return cusim_shuffle(mask, value, ::cusim::lane() + delta, width);
}

// This one alone may also read from an earlier group.
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const unsigned lane = ::cusim::lane(), source = lane ^ flip;
  return cusim_shuffle(mask, value, source, source < lane ? warpSize : width);
}

// Threads switch only at loop ends and collectives, so a plain update is atomic.
#define CUSIM_ATOMIC(name, updated)         \
  template <class T>                        \
  T name(T *address, cusim_same<T> value) { \
    ::cusim::fuel -= ::cusim::cost::atomic; \
    const T old = *address;                 \
    *address = (updated);                   \
    return old;                             \
  }

CUSIM_ATOMIC(atomicAdd, old + value)
CUSIM_ATOMIC(atomicSub, old - value)
CUSIM_ATOMIC(atomicExch, value)
CUSIM_ATOMIC(atomicMin, value < old ? value : old)
CUSIM_ATOMIC(atomicMax, value > old ? value : old)
CUSIM_ATOMIC(atomicAnd, old & value)
CUSIM_ATOMIC(atomicOr, old | value)
CUSIM_ATOMIC(atomicXor, old ^ value)
CUSIM_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
CUSIM_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef CUSIM_ATOMIC

template <class T>
T atomicCAS(T *address, cusim_same<T> expected, cusim_same<T> value) {
  return atomicExch(address, *address == expected ? value : *address);
}
