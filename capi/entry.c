/* Per-thread state, the fork guard, and the functions that never enter Go. */
#include "entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int have_key;
static int forked;

/* Stands in for the state of a thread that could not be given one. */
static capi_thread starved = {.error = "cuferry: there is no host memory left even for this thread's state."};

static void free_thread(void *thread) {
    if (thread != &starved) free(thread);
}

static void note_fork(void) { forked = 1; }

/* Go's runtime starts its threads when the library loads, so any later fork leaves the child without them. */
__attribute__((constructor)) static void on_load(void) { have_key = capi_prepare_process(free_thread, note_fork); }

static capi_thread *known_thread(void) { return have_key ? capi_get_thread() : &starved; }

static capi_thread *own_thread(void) {
    capi_thread *thread = known_thread();
    if (!have_key || (thread && thread != &starved)) return thread;
    thread = calloc(1, sizeof *thread);
    if (!thread) thread = &starved;
    if (capi_set_thread(thread)) return thread;
    free_thread(thread);
    return &starved;
}

int capi_enter(const char *function, capi_thread **thread) {
    *thread = own_thread();
    if (*thread == &starved) return CUFERRY_OUT_OF_HOST_MEMORY;
    if (!forked) return CUFERRY_OK;
    snprintf((*thread)->error, sizeof (*thread)->error,
             "%s: this process was forked after cuferry was loaded, and neither cuferry nor CUDA survives that. "
             "Start workers with spawn (in Python, multiprocessing.get_context(\"spawn\")), or fork before the "
             "first use.",
             function);
    memset(&(*thread)->report, 0, sizeof (*thread)->report);
    (*thread)->report.status = CUFERRY_FORKED;
    return CUFERRY_FORKED;
}

int capi_call_progress(uintptr_t function, double fraction, uintptr_t context) {
    return ((cuferry_progress_fn)function)(fraction, (void *)context);
}

const char *cuferry_last_error(void) {
    const capi_thread *thread = known_thread();
    return thread ? thread->error : "";
}

const char *cuferry_status_name(int status) {
    static const char *const names[] = {
        [CUFERRY_OK] = "ok",
        [CUFERRY_BAD_ARGUMENT] = "bad_argument",
        [CUFERRY_BAD_TYPE] = "bad_type",
        [CUFERRY_OUT_OF_HOST_MEMORY] = "out_of_host_memory",
        [CUFERRY_OUT_OF_GPU_MEMORY] = "out_of_gpu_memory",
        [CUFERRY_NO_DRIVER] = "no_driver",
        [CUFERRY_DRIVER_TOO_OLD] = "driver_too_old",
        [CUFERRY_CARD_TOO_OLD] = "card_too_old",
        [CUFERRY_NO_SUCH_DEVICE] = "no_such_device",
        [CUFERRY_DEVICE_LOST] = "device_lost",
        [CUFERRY_WATCHDOG] = "watchdog",
        [CUFERRY_KERNEL_FAULT] = "kernel_fault",
        [CUFERRY_DRIVER_ERROR] = "driver_error",
        [CUFERRY_CANCELLED] = "cancelled",
        [CUFERRY_TIME_LIMIT] = "time_limit",
        [CUFERRY_FORKED] = "forked",
        [CUFERRY_INTERNAL] = "internal",
        [CUFERRY_COMPILE_ERROR] = "compile_error",
        [CUFERRY_OVERRUN] = "overrun",
    };
    return status >= 0 && (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

const char *cuferry_version(void) { return CUFERRY_VERSION; }
