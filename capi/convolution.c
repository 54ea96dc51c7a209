#include "_cgo_export.h"

int convolve(const float *a, size_t na, const float *b, size_t nb, float *out) {
    ENTER_GO(goPlainConvolve, ADDRESS(a), na, ADDRESS(b), nb, ADDRESS(out));
}

int cuferry_convolve(const void *a, const cuferry_layout *a_layout, const void *b, const cuferry_layout *b_layout,
                     void *out, const cuferry_layout *out_layout, const cuferry_convolve_options *options,
                     const cuferry_run_options *run) {
    ENTER_GO(goConvolve, ADDRESS(a), ADDRESS(a_layout), ADDRESS(b), ADDRESS(b_layout), ADDRESS(out),
             ADDRESS(out_layout), ADDRESS(options), ADDRESS(run));
}

int cuferry_convolve_result(const cuferry_layout *a_layout, const cuferry_layout *b_layout,
                            const cuferry_convolve_options *options, cuferry_layout *result) {
    ENTER_GO(goConvolveResult, ADDRESS(a_layout), ADDRESS(b_layout), ADDRESS(options), ADDRESS(result));
}
