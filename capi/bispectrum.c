#include "_cgo_export.h"

int windowedBispectrum(const float *x, size_t n, size_t nfft, size_t hop, float *out) {
    ENTER_GO(goPlainBispectrum, ADDRESS(x), n, nfft, hop, ADDRESS(out));
}

int cuferry_bispectrum(const void *x, const cuferry_layout *x_layout, const void *y, const cuferry_layout *y_layout,
                       const void *z, const cuferry_layout *z_layout, const void *taper,
                       const cuferry_layout *taper_layout, void *out, const cuferry_layout *out_layout,
                       const cuferry_bispectrum_options *options, const cuferry_run_options *run) {
    ENTER_GO(goBispectrum, ADDRESS(x), ADDRESS(x_layout), ADDRESS(y), ADDRESS(y_layout), ADDRESS(z), ADDRESS(z_layout),
             ADDRESS(taper), ADDRESS(taper_layout), ADDRESS(out), ADDRESS(out_layout), ADDRESS(options), ADDRESS(run));
}

int cuferry_bispectrum_result(const cuferry_layout *x_layout, const cuferry_layout *y_layout,
                              const cuferry_layout *z_layout, const cuferry_bispectrum_options *options,
                              cuferry_layout *result) {
    ENTER_GO(goBispectrumResult, ADDRESS(x_layout), ADDRESS(y_layout), ADDRESS(z_layout), ADDRESS(options),
             ADDRESS(result));
}

int cuferry_bispectrum_shape(int64_t n, const cuferry_bispectrum_options *options, int64_t *windows, int64_t *bins) {
    ENTER_GO(goBispectrumShape, n, ADDRESS(options), ADDRESS(windows), ADDRESS(bins));
}

int cuferry_bispectrum_frequencies(double sample_rate, const cuferry_bispectrum_options *options, double *out) {
    ENTER_GO(goBispectrumFrequencies, sample_rate, ADDRESS(options), ADDRESS(out));
}
