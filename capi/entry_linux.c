/* What entry.c needs of Linux. */
#include <pthread.h>

#include "entry.h"

/* A key, not __thread: static thread-local storage can run out, and then dlopen fails. */
static pthread_key_t key;

int capi_prepare_process(void (*free_thread)(void *), void (*note_fork)(void)) {
    pthread_atfork(NULL, NULL, note_fork);
    return pthread_key_create(&key, free_thread) == 0;
}

capi_thread *capi_get_thread(void) { return pthread_getspecific(key); }

int capi_set_thread(capi_thread *thread) { return pthread_setspecific(key, thread) == 0; }
