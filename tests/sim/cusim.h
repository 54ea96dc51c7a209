/* Controls of the simulated CUDA driver. All are thread-safe and usable before cuInit. */
#ifndef CUSIM_H
#define CUSIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Driver calls so far, cuGetErrorName aside. cusim_reset_stats leaves it alone. */
int64_t cusim_calls(void);

/* Makes the nth driver call from now (1 is the next; 0 disarms) return cuda_error. A sticky error
 * also poisons the calling thread's current card, or else card 0. A call that releases something
 * (free, destroy, unload, unregister, pop, release) still releases it. */
void cusim_fail_at(int64_t nth_from_now, int cuda_error, int sticky);

/* The call that got the error of the last armed cusim_fail_at, without its _v2; "" if none yet. */
const char *cusim_failed_call(void);

/* The nth launch accepted from now (0 disarms) fails when it runs, and poisons its card. */
void cusim_fail_launch(int64_t nth_from_now, int cuda_error);

/* Another program holds this much of the card; 0 gives it back. cuMemGetInfo misses hidden memory.
 */
void cusim_hold_memory(int card, int64_t bytes, int hidden);

/* Work queued on this CUstream from now on does not run until cusim_release_streams, and whatever waits
 * for it blocks. It needs the stream's context to be current, and returns a CUresult. */
int cusim_hold_stream(void *stream);

/* Lets all held streams go on. Any thread may call it. */
void cusim_release_streams(void);

/* Multiplies each launch's virtual time by a factor drawn from [1 - fraction, 1 + fraction]. */
void cusim_set_jitter(double fraction, uint64_t seed);

/* Kernels take this many times longer than the card's attributes suggest. Replaces CUSIM_SLOWDOWN.
 */
void cusim_set_slowdown(int card, double factor);

/* Each launch also holds its card for this many real seconds. */
void cusim_set_real_delay(double seconds);

/* A figure named in README.md, for one card or summed over all (card -1); NaN if there is none. */
double cusim_stat(int card, const char *name);

/* Zeroes the counters and lowers the peaks to the present levels. Live counts stay. */
void cusim_reset_stats(void);

#ifdef __cplusplus
}
#endif

#endif
