#include "_cgo_export.h"

int cuferry_kernel_create(const void *code, size_t size, const char *name, const cuferry_kernel_options *options,
                          cuferry_kernel **kernel) {
    ENTER_GO(goKernelCreate, ADDRESS(code), size, ADDRESS(name), ADDRESS(options), ADDRESS(kernel));
}

int cuferry_kernel_destroy(cuferry_kernel *kernel) { ENTER_GO(goKernelDestroy, ADDRESS(kernel)); }

int cuferry_kernel_run(cuferry_kernel *kernel, const cuferry_argument *arguments, size_t count,
                       const cuferry_launch_options *options, const cuferry_run_options *run) {
    ENTER_GO(goKernelRun, ADDRESS(kernel), ADDRESS(arguments), count, ADDRESS(options), ADDRESS(run));
}
