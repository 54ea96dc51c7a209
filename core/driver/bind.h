/* What bind.c offers besides the cu* functions of cuda.h. */
#ifndef CUFERRY_BIND_H
#define CUFERRY_BIND_H

#include <cuda.h>

/* Used inside another macro, this gives a function's symbol after cuda.h has added its version. */
#define NAME_OF(symbol) #symbol

/* Makes the cu* functions forward to a loaded driver. */
void bind_driver(void *library, void *(*find)(void *library, const char *name));

/* The driver's own cuInit. */
CUresult init_driver(void);

/* Drivers have it from CUDA 12.4 on, and so do headers. */
CUresult cuFuncGetParamInfo(CUfunction kernel, size_t index, size_t *offset, size_t *size);

#endif
