/* cuferry_wavelet_transform, cuferry_wavelet_bispectrum and their helpers, as a C program meets them. */
#include <complex.h>
#include <math.h>

#include "check.h"

enum { F32 = CUFERRY_FLOAT32, F64 = CUFERRY_FLOAT64, C64 = CUFERRY_COMPLEX64, C128 = CUFERRY_COMPLEX128 };
enum { I16 = CUFERRY_INT16, BAD = CUFERRY_BAD_ARGUMENT, BAD_TYPE = CUFERRY_BAD_TYPE };
enum { N = 50, PAD = 128, WINDOW = 20, HOP = 13, WINDOWS = 3, F = 3, G = 2 };

#define NONE NULL, NULL
#define OPTIONS(...) (&(cuferry_wavelet_options){.size = sizeof(cuferry_wavelet_options), __VA_ARGS__})
#define LAYOUT(type, ...)                                                            \
    (&(cuferry_layout){.size = sizeof(cuferry_layout), .dtype = type, .shape = {__VA_ARGS__}, \
                       .ndim = sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})

static double signals[3][N];
static const double f[F] = {0.2, 0.05, 0.375}, g[G] = {0.125, 0.25};

/* The lognormal transform with the default options, by the sums that define it. */
static void transform(const double *x, double frequency, double complex *w) {
    const double turn = 2 * acos(-1);
    for (int t = 0; t < N; t++) w[t] = 0;
    for (int bin = 1; bin < PAD / 2; bin++) {
        double complex value = 0;
        for (int t = 0; t < N; t++) value += x[t] * cexp(-turn * I * (bin * t % PAD) / PAD);
        value *= exp(-pow(turn * log(bin / (PAD * frequency)), 2) / 2) / PAD;
        for (int t = 0; t < N; t++) w[t] += value * cexp(turn * I * (bin * t % PAD) / PAD);
    }
}

static int reports(const char *operation) {
    cuferry_report report = {.size = sizeof report};
    return cuferry_last_report(&report) == CUFERRY_OK && strcmp(report.operation, operation) == 0;
}

static void the_transform_of_a_batch_without_options(void) {
    static double complex out[3 + 1][F][N];
    out[3][0][0] = -1;
    CHECK(cuferry_wavelet_transform(signals, LAYOUT(F64, 3, N), f, LAYOUT(F64, F), out, LAYOUT(C128, 3, F, N), NULL,
                                    NULL) == CUFERRY_OK);
    int wrong = 0;
    for (int s = 0; s < 3; s++)
        for (int j = 0; j < F; j++) {
            double complex expected[N];
            transform(signals[s], f[j], expected);
            for (int t = 0; t < N; t++) wrong += !(cabs(out[s][j][t] - expected[t]) <= 1e-13);
        }
    CHECK(wrong == 0 && out[3][0][0] == -1 && reports("wavelet_transform"));
}

static void a_column_major_cross_bispectrum(void) {
    static double complex out[G][F][WINDOWS];
    const cuferry_layout *in = LAYOUT(F64, N);
    cuferry_layout *layout = LAYOUT(C128, WINDOWS, F, G);
    layout->order = CUFERRY_COLUMN_MAJOR;
    CHECK(cuferry_wavelet_bispectrum(signals[0], in, signals[1], in, signals[2], in, f, LAYOUT(F64, F), g, LAYOUT(F64, G),
                                     out, layout, OPTIONS(.window = WINDOW, .hop = HOP, .wavelet = "LogNormal"),
                                     NULL) == CUFERRY_OK);
    int wrong = 0;
    for (int j = 0; j < F; j++)
        for (int k = 0; k < G; k++) {
            double complex x[N], y[N], z[N];
            transform(signals[0], f[j], x);
            transform(signals[1], g[k], y);
            transform(signals[2], f[j] + g[k], z);
            for (int w = 0; w < WINDOWS; w++) {
                double complex mean = 0;
                for (int t = w * HOP; t < w * HOP + WINDOW; t++) mean += x[t] * y[t] * conj(z[t]) / WINDOW;
                wrong += f[j] + g[k] > 0.5 ? !isnan(creal(out[k][j][w])) : !(cabs(out[k][j][w] - mean) <= 1e-14);
            }
        }
    CHECK(wrong == 0 && reports("wavelet_bispectrum"));
}

static int bispectrum_of_one(double complex *out, const cuferry_wavelet_options *options) {
    return cuferry_wavelet_bispectrum(signals[0], LAYOUT(F64, N), NONE, NONE, g, LAYOUT(F64, G), NONE, out,
                                      LAYOUT(C128, 1, G, G), options, NULL);
}

static void null_and_zeros_give_the_defaults(void) {
    double complex plain[G * G], zeros[G * G], named[G * G];
    CHECK(bispectrum_of_one(plain, NULL) == CUFERRY_OK && bispectrum_of_one(zeros, OPTIONS(.f0 = 0)) == CUFERRY_OK);
    CHECK(bispectrum_of_one(named, OPTIONS(.sample_rate = 1, .wavelet = "lognormal", .f0 = 1, .pad = PAD,
                                           .precision = "double", .window = N, .hop = N)) == CUFERRY_OK);
    CHECK(memcmp(plain, zeros, sizeof plain) == 0 && memcmp(plain, named, sizeof plain) == 0);
    CHECK(bispectrum_of_one(named, OPTIONS(.hop = INT64_MAX)) == CUFERRY_OK && memcmp(plain, named, sizeof plain) == 0);
}

/* A cross bispectrum of 8 samples at two frequencies, with one thing changed. */
struct call {
    cuferry_layout x, y, frequencies, out;
    double values[2];
    cuferry_wavelet_options options;
};

static int attempt(struct call c) {
    static const double in[16];
    static double out[64];
    return cuferry_wavelet_bispectrum(in, &c.x, in, &c.y, in, &c.x, c.values, &c.frequencies, NONE, out, &c.out,
                                      &c.options, NULL);
}

static void the_bispectrum_checks_its_arguments(void) {
    const struct call right = {*LAYOUT(F64, 8), *LAYOUT(F64, 8), *LAYOUT(F64, 2), *LAYOUT(C128, 2, 2, 2), {0.1, 0.5},
                               *OPTIONS(.window = 4)};
    CHECK(attempt(right) == CUFERRY_OK);
    CHECK_CHANGE(x.ndim = 0, BAD, "x ");
    CHECK_CHANGE(y.shape[0] = 7, BAD, "y ");
    CHECK_CHANGE(y.dtype = CUFERRY_FLOAT16, BAD_TYPE, "float16");
    CHECK_CHANGE(frequencies.dtype = C64, BAD_TYPE, "frequencies is complex64");
    CHECK_CHANGE(values[1] = 0.51, BAD, "half the sample rate");
    CHECK_CHANGE(values[0] = NAN, BAD, "NaN");
    CHECK_CHANGE(out.dtype = C64, BAD_TYPE, "complex128");
    CHECK_CHANGE(out.shape[2] = 3, BAD, "2 x 2 x 2");
    CHECK_CHANGE(options.precision = "single", BAD_TYPE, "complex64");
    CHECK_CHANGE(options.precision = "half", BAD, "\"half\"");
    CHECK_CHANGE(options.wavelet = "%s", BAD, "\"%s\"");
    CHECK_CHANGE(options.output = CUFERRY_BISPECTRUM_MEAN, BAD, "mean");
    CHECK_CHANGE(options.output = 4, BAD, "output 4");
    CHECK_CHANGE(options.sample_rate = -1, BAD, "sample rate");
    CHECK_CHANGE(options.f0 = INFINITY, BAD, "f0");
    CHECK_CHANGE(options.pad = 7, BAD, "pad");
    CHECK_CHANGE(options.pad = INT64_MAX, BAD, "pad");
    CHECK_CHANGE(options.window = INT64_MAX, BAD, "window");
    CHECK_CHANGE(options.window = INT64_MIN, BAD, "window");
    CHECK_CHANGE(options.hop = -1, BAD, "hop");
    CHECK_CHANGE(options.size = 0, BAD, "size");
}

static void arrays_that_are_missing_or_in_the_way_are_refused(void) {
    static double out[2 * G * N];
    const cuferry_layout *x = LAYOUT(F64, N), *grid = LAYOUT(F64, G), *rows = LAYOUT(C128, G, N);
    CHECK_REFUSED(cuferry_wavelet_transform(NULL, x, g, grid, out, rows, NULL, NULL), BAD, "x is NULL");
    CHECK_REFUSED(cuferry_wavelet_transform(signals, x, NULL, grid, out, rows, NULL, NULL), BAD, "frequencies is NULL");
    CHECK_REFUSED(cuferry_wavelet_transform(signals, x, NONE, out, rows, NULL, NULL), BAD, "frequencies");
    CHECK_REFUSED(cuferry_wavelet_transform(signals, x, g, grid, NULL, rows, NULL, NULL), BAD, "out is NULL");
    CHECK_REFUSED(cuferry_wavelet_transform(out, x, g, grid, out, rows, NULL, NULL), BAD, "out overlaps x");
    CHECK_REFUSED(cuferry_wavelet_bispectrum(signals, x, signals, x, NONE, g, grid, NONE, out, LAYOUT(C128, 1, G, G), NULL,
                                             NULL), BAD, "y and z");
}

static void the_transform_refuses_the_options_of_the_bispectrum(void) {
    static double complex out[G][N];
    const cuferry_wavelet_options *options[] = {OPTIONS(.window = 4), OPTIONS(.hop = 4), OPTIONS(.trim_edges = 1),
                                                OPTIONS(.output = CUFERRY_BISPECTRUM_MAGNITUDE)};
    const char *names[] = {"window", "hop", "trim_edges", "output"};
    for (int i = 0; i < 4; i++) {
        CHECK_REFUSED(cuferry_wavelet_transform(signals, LAYOUT(F64, N), g, LAYOUT(F64, G), out, LAYOUT(C128, G, N),
                                                options[i], NULL), BAD, names[i]);
    }
}

static cuferry_layout result = {.size = sizeof result};

static int gives(int status, const cuferry_layout *expected) {
    return status == CUFERRY_OK && result.dtype == expected->dtype && result.ndim == expected->ndim &&
           memcmp(result.shape, expected->shape, (size_t)result.ndim * sizeof *result.shape) == 0;
}

static void the_shapes_and_types_of_results(void) {
    const cuferry_layout *x = LAYOUT(F32, 4, 100), *whole = LAYOUT(I16, 4, 100), *grid = LAYOUT(F64, 7);
    CHECK(gives(cuferry_wavelet_transform_result(x, grid, NULL, &result), LAYOUT(C64, 4, 7, 100)));
    CHECK(gives(cuferry_wavelet_transform_result(whole, grid, NULL, &result), LAYOUT(C128, 4, 7, 100)));
    CHECK(gives(cuferry_wavelet_transform_result(whole, grid, OPTIONS(.precision = "single"), &result),
                LAYOUT(C64, 4, 7, 100)));
    CHECK(gives(cuferry_wavelet_bispectrum_result(x, NONE, grid, NULL, NULL, &result), LAYOUT(C64, 4, 1, 7, 7)));
    const cuferry_wavelet_options *windows = OPTIONS(.window = 30, .hop = 8, .output = CUFERRY_BISPECTRUM_BICOHERENCE);
    CHECK(gives(cuferry_wavelet_bispectrum_result(x, x, whole, grid, LAYOUT(F32, 2), windows, &result),
                LAYOUT(F64, 4, 9, 7, 2)));
    CHECK_REFUSED(cuferry_wavelet_bispectrum_result(x, x, NULL, grid, NULL, NULL, &result), BAD, "y and z");
    CHECK_REFUSED(cuferry_wavelet_transform_result(x, grid, NULL, NULL), BAD, "NULL");
}

static void a_logarithmic_grid_is_counted_and_then_filled(void) {
    int64_t count = -1;
    CHECK(cuferry_log_frequencies(0.5, 4.5, 1, NULL, &count) == CUFERRY_OK && count == 4);
    double grid[5] = {0};
    const double expected[5] = {0.5, 1, 2, 4, 0};
    count = 3;
    CHECK(cuferry_log_frequencies(0.5, 4.5, 1, grid, &count) == BAD && grid[3] == 0);
    count = 5;
    CHECK(cuferry_log_frequencies(0.5, 4.5, 1, grid, &count) == CUFERRY_OK && count == 4);
    CHECK(memcmp(grid, expected, sizeof grid) == 0);
    CHECK_REFUSED(cuferry_log_frequencies(0.5, 4.5, 1, grid, NULL), BAD, "count is NULL");
    CHECK_REFUSED(cuferry_log_frequencies(0, 4.5, 1, NULL, &count), BAD, "lowest");
}

int main(void) {
    for (int i = 0; i < 3 * N; i++) signals[i / N][i % N] = sin(i * i);
    the_transform_of_a_batch_without_options();
    a_column_major_cross_bispectrum();
    null_and_zeros_give_the_defaults();
    the_bispectrum_checks_its_arguments();
    arrays_that_are_missing_or_in_the_way_are_refused();
    the_transform_refuses_the_options_of_the_bispectrum();
    the_shapes_and_types_of_results();
    a_logarithmic_grid_is_counted_and_then_filled();
    return conclude();
}
