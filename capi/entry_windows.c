/* What entry.c needs of Windows. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "entry.h"

/* Fiber-local storage is the kind that has a destructor. */
static DWORD slot;

int capi_prepare_process(void (*free_thread)(void *), void (*note_fork)(void)) {
    (void)note_fork;
    /* Go's threads never end, so FreeLibrary must leave their code in place. */
    HMODULE self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, (LPCWSTR)&slot, &self);
    slot = FlsAlloc(free_thread);
    return slot != FLS_OUT_OF_INDEXES;
}

capi_thread *capi_get_thread(void) { return FlsGetValue(slot); }

int capi_set_thread(capi_thread *thread) { return FlsSetValue(slot, thread); }
