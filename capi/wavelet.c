#include "_cgo_export.h"

int cuferry_wavelet_transform(const void *x, const cuferry_layout *x_layout, const void *frequencies,
                              const cuferry_layout *frequencies_layout, void *out, const cuferry_layout *out_layout,
                              const cuferry_wavelet_options *options, const cuferry_run_options *run) {
    ENTER_GO(goWaveletTransform, ADDRESS(x), ADDRESS(x_layout), ADDRESS(frequencies), ADDRESS(frequencies_layout),
             ADDRESS(out), ADDRESS(out_layout), ADDRESS(options), ADDRESS(run));
}

int cuferry_wavelet_transform_result(const cuferry_layout *x_layout, const cuferry_layout *frequencies_layout,
                                     const cuferry_wavelet_options *options, cuferry_layout *result) {
    ENTER_GO(goWaveletTransformResult, ADDRESS(x_layout), ADDRESS(frequencies_layout), ADDRESS(options),
             ADDRESS(result));
}

int cuferry_wavelet_bispectrum(const void *x, const cuferry_layout *x_layout, const void *y,
                               const cuferry_layout *y_layout, const void *z, const cuferry_layout *z_layout,
                               const void *frequencies, const cuferry_layout *frequencies_layout,
                               const void *frequencies2, const cuferry_layout *frequencies2_layout, void *out,
                               const cuferry_layout *out_layout, const cuferry_wavelet_options *options,
                               const cuferry_run_options *run) {
    ENTER_GO(goWaveletBispectrum, ADDRESS(x), ADDRESS(x_layout), ADDRESS(y), ADDRESS(y_layout), ADDRESS(z),
             ADDRESS(z_layout), ADDRESS(frequencies), ADDRESS(frequencies_layout), ADDRESS(frequencies2),
             ADDRESS(frequencies2_layout), ADDRESS(out), ADDRESS(out_layout), ADDRESS(options), ADDRESS(run));
}

int cuferry_wavelet_bispectrum_result(const cuferry_layout *x_layout, const cuferry_layout *y_layout,
                                      const cuferry_layout *z_layout, const cuferry_layout *frequencies_layout,
                                      const cuferry_layout *frequencies2_layout,
                                      const cuferry_wavelet_options *options, cuferry_layout *result) {
    ENTER_GO(goWaveletBispectrumResult, ADDRESS(x_layout), ADDRESS(y_layout), ADDRESS(z_layout),
             ADDRESS(frequencies_layout), ADDRESS(frequencies2_layout), ADDRESS(options), ADDRESS(result));
}

int cuferry_log_frequencies(double lowest, double highest, double voices, double *out, int64_t *count) {
    ENTER_GO(goLogFrequencies, lowest, highest, voices, ADDRESS(out), ADDRESS(count));
}
