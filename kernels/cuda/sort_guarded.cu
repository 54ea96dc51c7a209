// Sweeps over the caller's arrays, which are not padded. Guards take more registers than two blocks on a multiprocessor
// leave, so they have kernels of their own, in a module that sorts of host arrays need not load.
#include "sort_sweep.cuh"

#define KERNEL(name, Key, FLOAT) SWEEP(guarded_##name, Key, FLOAT, true)
FOR_EACH_KEY_TYPE(KERNEL)
