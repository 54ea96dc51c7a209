/* What entry.c needs of Linux, and the start of Go's runtime.
 *
 * That runtime would start as the library loads, and end the process if it lacked anything. Here it starts at the
 * first call instead, once all that it needs is at hand. So a lack is a status, and a program may fork until then. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "_cgo_export.h"

/* Go's runtime reserves about 1.3 GB of address space as it starts. Of the descriptors, its timers keep two and its
 * watch on the control group's CPU limit up to two. The threads are host.threadsFor the first two cores. */
static const size_t start_address_space = (size_t)3 << 29;
enum { START_DESCRIPTORS = 4, START_THREADS = 10 };

/* A key, not __thread: static thread-local storage can run out, and then dlopen fails. */
static pthread_key_t key;

static struct {
    pthread_mutex_t lock;
    void *(*run)(void *);
    void *argument;
    atomic_int started;
    int forked;
} runtime = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void before_fork(void) { pthread_mutex_lock(&runtime.lock); }

static void after_fork_in_parent(void) { pthread_mutex_unlock(&runtime.lock); }

static void after_fork_in_child(void) {
    runtime.forked = runtime.started;
    pthread_mutex_unlock(&runtime.lock);
}

int capi_prepare_process(void (*free_thread)(void *)) {
    return !pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) &&
           !pthread_key_create(&key, free_thread);
}

capi_thread *capi_get_thread(void) { return pthread_getspecific(key); }

int capi_set_thread(capi_thread *thread) { return pthread_setspecific(key, thread) == 0; }

int capi_forked(void) { return runtime.forked; }

/* The linker sends the runtime's calls of pthread_create here. The first, at load, is for the thread that starts it.
 * It asks for detached threads with the default stack, and never looks at their handles. */
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    if (runtime.run) return capi_run_on_thread(run, argument);
    runtime.run = run;
    runtime.argument = argument;
    capi_note_go_fault_handler();
    return 0;
}

static int has_descriptors(int wanted) {
    const int descriptor = eventfd(0, EFD_CLOEXEC);
    if (descriptor < 0) return 0;
    const int enough = wanted == 1 || has_descriptors(wanted - 1);
    close(descriptor);
    return enough;
}

static const char *lack_at_start(void) {
    const int threads = capi_reserve_threads(START_THREADS);
    if (!capi_has_address_space(start_address_space))
        return "cuferry needs 2 GiB of address space to start, more than this process's limit leaves. "
               "Raise it (ulimit -v).";
    if (threads < START_THREADS)
        return "cuferry needs 10 threads to start, and the system refused one. Raise the limit on threads (ulimit -u, "
               "or the container's pids.max) or on memory (ulimit -d).";
    if (!has_descriptors(START_DESCRIPTORS))
        return "cuferry needs 4 free file descriptors to start. Close some files, or raise the limit (ulimit -n).";
    return NULL;
}

static const char *start_runtime(void) {
    pthread_mutex_lock(&runtime.lock);
    const char *const lack = runtime.started ? NULL : lack_at_start();
    if (lack) {
        capi_end_spare_threads();
    } else if (!runtime.started) {
        /* Go's library raises the limit on descriptors as it starts, which a host that calls select cannot bear. */
        struct rlimit descriptors;
        getrlimit(RLIMIT_NOFILE, &descriptors);
        capi_run_on_thread(runtime.run, runtime.argument);
        goAwaitStart();
        setrlimit(RLIMIT_NOFILE, &descriptors);
        runtime.started = 1;
    }
    pthread_mutex_unlock(&runtime.lock);
    return lack;
}

static const char *ready_runtime(capi_thread *thread) {
    if (!thread->signal_stack && (thread->signal_stack = __real_malloc(CAPI_SIGNAL_STACK_BYTES)))
        capi_use_signal_stack(thread->signal_stack);
    if (!capi_fill_reserve())
        return "cuferry keeps 96 MiB of address space in reserve, and this process has too little left. "
               "Free some memory, or raise the limit (ulimit -v, ulimit -d).";
    return runtime.started ? NULL : start_runtime();
}

const char *capi_enter_system(capi_call *call) {
    capi_guard_unblockable_signals(); /* first, since what this thread holds back goes to the others */
    capi_hold_signals(&call->system.mask);
    const char *const lack = ready_runtime(call->thread);
    if (lack) {
        pthread_sigmask(SIG_SETMASK, &call->system.mask, NULL);
    } else {
        call->system.chained = capi_chain_fault_handlers();
        call->system.pauses = 0;
    }
    return lack;
}

void capi_leave_system(capi_call *call) {
    capi_unchain_fault_handlers(call->system.chained);
    pthread_sigmask(SIG_SETMASK, &call->system.mask, NULL);
}

void capi_pause_system(capi_call *call) { pthread_sigmask(SIG_SETMASK, &call->system.mask, NULL); }

void capi_resume_system(capi_call *call) {
    /* Back in Go, a child would wait for ever for threads that it does not have. */
    if (runtime.forked) longjmp(call->system.entry, 1);
    capi_hold_signals(&call->system.mask);
    /* A long call looks for new handlers as it goes. The two callbacks of a small one would notice the cost. */
    if (++call->system.pauses > 2) capi_guard_unblockable_signals();
}
