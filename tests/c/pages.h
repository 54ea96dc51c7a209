/* Whole pages of memory, on Linux and Windows. Include it first. */
#ifndef CUFERRY_TESTS_PAGES_H
#define CUFERRY_TESTS_PAGES_H

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOUSER
#include <windows.h>

static inline size_t page_bytes(void) { return 4096; }
static inline void *map_pages(size_t bytes) { return VirtualAlloc(NULL, bytes, MEM_COMMIT, PAGE_READWRITE); }
static inline void unmap_pages(void *base, size_t bytes) { VirtualFree(base, bytes, MEM_DECOMMIT); }
static inline int make_read_only(void *base, size_t bytes) {
    DWORD before;
    return VirtualProtect(base, bytes, PAGE_READONLY, &before);
}
#else
#define _DEFAULT_SOURCE
#include <sys/mman.h>
#include <unistd.h>

static inline size_t page_bytes(void) { return sysconf(_SC_PAGESIZE); }
static inline void *map_pages(size_t bytes) {
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
static inline void unmap_pages(void *base, size_t bytes) { munmap(base, bytes); }
static inline int make_read_only(void *base, size_t bytes) { return mprotect(base, bytes, PROT_READ) == 0; }
#endif

#endif
