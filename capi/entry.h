/* The C side of every entry point: it guards against fork, finds the thread's state, and enters Go.
 *
 * The caller's pointers cross as integers. Go's runtime ends the process when it finds a bad one in a pointer
 * variable, so they become pointers only once checked. */
#ifndef CUFERRY_ENTRY_H
#define CUFERRY_ENTRY_H

#include "cuferry.h"

typedef struct capi_thread {
    char error[4096];
    cuferry_report report;
} capi_thread;

/* Returns CUFERRY_OK and this thread's state if Go may be entered. */
int capi_enter(const char *function, capi_thread **thread);

/* The body of a public function that hands its arguments to a Go function taking the thread first. */
#define ENTER_GO(go_function, ...)               \
    capi_thread *thread;                         \
    int refusal = capi_enter(__func__, &thread); \
    return refusal ? refusal : go_function(thread, ##__VA_ARGS__)

#define ADDRESS(pointer) ((uintptr_t)(pointer))

int capi_call_progress(uintptr_t function, double fraction, uintptr_t context);

/* From entry_linux.c or entry_windows.c: one pointer for each thread. Those that return int give 0 on failure. */
int capi_prepare_process(void (*free_thread)(void *), void (*note_fork)(void));
capi_thread *capi_get_thread(void);
int capi_set_thread(capi_thread *thread);

#endif
