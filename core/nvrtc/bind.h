/* NVRTC's functions, found at run time. Its own header is not needed to build. */
#ifndef CUFERRY_NVRTC_BIND_H
#define CUFERRY_NVRTC_BIND_H

#include <stddef.h>

enum { COMPILER_LOG, COMPILER_PTX, COMPILER_CUBIN, COMPILER_PRODUCTS, COMPILER_MOST_TARGETS = 128 };

typedef struct compiler {
    int major, minor;
    int target_count, targets[COMPILER_MOST_TARGETS]; /* compute capabilities, as in 86 */

    int (*create)(void **program, const char *source, const char *name, int, const char **, const char **);
    int (*compile)(void *program, int count, char **options);
    int (*destroy)(void **program);
    int (*size[COMPILER_PRODUCTS])(void *program, size_t *bytes);
    int (*get[COMPILER_PRODUCTS])(void *program, char *to);
    const char *(*error_name)(int result);
} compiler;

/* What is not NULL is the caller's to free. */
typedef struct compilation {
    char *products[COMPILER_PRODUCTS];
    size_t bytes[COMPILER_PRODUCTS];
} compilation;

/* Returns whether the library is NVRTC 12 or later. */
int bind_compiler(void *library, void *(*find)(void *library, const char *name), compiler *bound);

/* Returns NULL, or NVRTC's name for the failure. */
const char *run_compiler(const compiler *c, const char *source, char **options, int count, compilation *made);

#endif
