/* float16 is read as points and queries, and refused by name everywhere else. */
#include "brute_force.h"

#include "saxpy.h"

#define NONE NULL, NULL
#define HALF_QUERIES half_queries, MATRIX(FLOAT16, M, D)
#define HALF_POINTS half_points, MATRIX(FLOAT16, N, D)
#define CHECK_NOT_TAKEN(call) CHECK_REFUSED(call, CUFERRY_BAD_TYPE, "float16")

static uint16_t half_queries[M][D], half_points[N][D];

/* For an integer from 0 to 2,047. */
static uint16_t half_of(float value) {
    int exponent;
    const float fraction = frexpf(value, &exponent);
    return value == 0 ? 0 : (uint16_t)((exponent + 14) << 10 | (int)(fraction * 2048 - 1024));
}

/* The "dot" distance from 1 is minus the value, which IEEE 754 gives for each pattern of bits. */
static void test_every_value_is_read(void) {
    enum { VALUES = 1 << 16 };
    static uint16_t bits[VALUES];
    static float out[VALUES];
    const float one = 1;
    for (int i = 0; i < VALUES; i++) bits[i] = (uint16_t)i;
    CHECK(!cuferry_cdist(&one, MATRIX(FLOAT32, 1, 1), bits, MATRIX(FLOAT16, VALUES, 1), out, MATRIX(FLOAT32, 1, VALUES),
                         METRIC(.metric = "dot"), NULL));
    int wrong = 0;
    for (int i = 0; i < VALUES; i++) {
        const int exponent = i >> 10 & 31, fraction = i & 1023;
        const double finite = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        const double magnitude = exponent < 31 ? finite : INFINITY;
        wrong += exponent == 31 && fraction ? !isnan(out[i]) : out[i] != (i >> 15 ? magnitude : -magnitude);
    }
    CHECK(wrong == 0);
}

static void test_distances(void) {
    const uint16_t rows[2][2] = {{0, 0}, {0x4200, 0xc400}};
    const double origin[2] = {0};
    float out[4] = {0};
    double wide[2] = {0};
    cuferry_layout result = {.size = sizeof result};
    CHECK(!cuferry_pdist_result(MATRIX(FLOAT16, 2, 2), NULL, &result) && result.dtype == CUFERRY_FLOAT32);
    CHECK(!cuferry_pdist(rows, MATRIX(FLOAT16, 2, 2), out, &result, NULL, NULL) && out[0] == 5);
    CHECK(!cuferry_distance_matrix(rows, MATRIX(FLOAT16, 2, 2), out, MATRIX(FLOAT32, 2, 2), CITYBLOCK, NULL));
    CHECK(!memcmp(out, (float[]){0, 7, 7, 0}, sizeof out));
    CHECK(!cuferry_cdist_result(MATRIX(FLOAT64, 1, 2), MATRIX(FLOAT16, 2, 2), NULL, &result));
    CHECK(!cuferry_cdist(origin, MATRIX(FLOAT64, 1, 2), rows, MATRIX(FLOAT16, 2, 2), wide, &result, NULL, NULL));
    CHECK(result.dtype == CUFERRY_FLOAT64 && wide[0] == 0 && wide[1] == 5);
}

static void test_searches(const void *to, const cuferry_layout *to_layout) {
    const Expected expected = EXPECT(*queries, .m = M, .radius = 4);
    cuferry_neighbor_lists lists = stale_lists();
    float distances[N], right_distances[N];
    int64_t integers[N], right_indices[N];
    CHECK(cuferry_within(HALF_QUERIES, to, to_layout, 4, &lists, CITYBLOCK, NULL) == CUFERRY_OK);
    CHECK(lists_are(&lists, EXPECT(*queries, .m = M, .radius = 4, .memory = to_layout->memory)));
    CHECK(cuferry_count_within(HALF_QUERIES, to, to_layout, 4, integers, VECTOR(INT64, M), CITYBLOCK, NULL) == CUFERRY_OK);
    CHECK(counts_are(integers, expected));
    CHECK(!cuferry_nearest(half_queries, VECTOR(FLOAT16, D), to, to_layout, distances, VECTOR(FLOAT32, N), integers,
                           VECTOR(INT64, N), CITYBLOCK, NULL));
    brute_force(*queries, INFINITY, -1, right_distances, right_indices);
    CHECK(!memcmp(distances, right_distances, sizeof distances) && !memcmp(integers, right_indices, sizeof integers));

    cuferry_index *index;
    cuferry_layout layout = {.size = sizeof layout};
    const void *copy;
    REQUIRE(cuferry_index_create(to, to_layout, CITYBLOCK, NULL, &index));
    CHECK(!cuferry_index_within(index, HALF_QUERIES, 4, &lists, NULL, NULL) && lists_are(&lists, expected));
    CHECK(!cuferry_index_within(index, queries, MATRIX(FLOAT32, M, D), 4, &lists, NULL, NULL) && lists_are(&lists, expected));
    CHECK(!cuferry_index_points(index, &copy, &layout) && layout.dtype == CUFERRY_FLOAT16 &&
          !memcmp(copy, half_points, sizeof half_points));
    CHECK(cuferry_index_destroy(index) == CUFERRY_OK);
}

static const float in[16] = {1, 2, 3, 4};
static float out[32];

#define HALF_IN in, VECTOR(FLOAT16, 4)
#define HALF_OUT out, VECTOR(FLOAT16, 4)
#define FLOAT_IN in, VECTOR(FLOAT32, 4)
#define FLOAT_OUT out + 16, VECTOR(FLOAT32, 4)

static void test_distances_refuse_it_but_for_the_sets(void) {
    const cuferry_layout *x = MATRIX(FLOAT16, 2, 2), *pair = VECTOR(FLOAT16, 2), *one = VECTOR(FLOAT32, 1);
    CHECK_NOT_TAKEN(cuferry_distance_matrix(in, x, out, x, NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_nearest(in, pair, in, x, out, pair, out + 16, VECTOR(INT64, 2), NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_count_within(in, x, in, x, 1, out, pair, NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_pdist(in, x, out, one, METRIC(.w = in, .w_layout = pair), NULL));
    CHECK_NOT_TAKEN(cuferry_pdist(in, x, out, one, METRIC(.metric = "seuclidean", .V = in, .V_layout = pair), NULL));
    CHECK_NOT_TAKEN(cuferry_pdist(in, x, out, one, METRIC(.metric = "mahalanobis", .VI = in, .VI_layout = x), NULL));
}

static void test_sort_refuses_it(void) {
    CHECK_NOT_TAKEN(cuferry_sort(HALF_IN, NONE, HALF_OUT, NONE, NONE, NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_sort(HALF_IN, NONE, NONE, NONE, out, VECTOR(INT32, 4), NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_sort(FLOAT_IN, HALF_IN, FLOAT_OUT, HALF_OUT, NONE, NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_sort(FLOAT_IN, NONE, NONE, NONE, HALF_OUT, NULL, NULL));
}

static void test_convolution_refuses_it(void) {
    cuferry_layout result = {.size = sizeof result};
    CHECK_NOT_TAKEN(cuferry_convolve(HALF_IN, FLOAT_IN, FLOAT_OUT, NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_convolve(FLOAT_IN, HALF_IN, FLOAT_OUT, NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_convolve(FLOAT_IN, FLOAT_IN, HALF_OUT, NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_convolve_result(VECTOR(FLOAT16, 4), VECTOR(FLOAT32, 4), NULL, &result));
    CHECK_NOT_TAKEN(cuferry_convolve_result(VECTOR(FLOAT32, 4), VECTOR(FLOAT16, 4), NULL, &result));
}

static void test_the_bispectrum_refuses_it(void) {
    const cuferry_bispectrum_options options = {.size = sizeof options, .nfft = 4, .output = CUFERRY_BISPECTRUM_BICOHERENCE};
    cuferry_layout result = {.size = sizeof result};
    CHECK_NOT_TAKEN(cuferry_bispectrum(HALF_IN, NONE, NONE, NONE, out, MATRIX(FLOAT64, 4, 4), &options, NULL));
    CHECK_NOT_TAKEN(cuferry_bispectrum(FLOAT_IN, HALF_IN, FLOAT_IN, NONE, out, MATRIX(FLOAT64, 4, 4), &options, NULL));
    CHECK_NOT_TAKEN(cuferry_bispectrum(FLOAT_IN, FLOAT_IN, HALF_IN, NONE, out, MATRIX(FLOAT64, 4, 4), &options, NULL));
    CHECK_NOT_TAKEN(cuferry_bispectrum(FLOAT_IN, NONE, NONE, HALF_IN, out, MATRIX(FLOAT32, 4, 4), &options, NULL));
    CHECK_NOT_TAKEN(cuferry_bispectrum(FLOAT_IN, NONE, NONE, NONE, out, MATRIX(FLOAT16, 4, 4), &options, NULL));
    CHECK_NOT_TAKEN(cuferry_bispectrum_result(VECTOR(FLOAT16, 4), NULL, NULL, &options, &result));
}

static void test_wavelets_refuse_it(void) {
    cuferry_layout result = {.size = sizeof result};
    CHECK_NOT_TAKEN(cuferry_wavelet_transform(HALF_IN, FLOAT_IN, out, MATRIX(COMPLEX64, 4, 4), NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_wavelet_transform(FLOAT_IN, HALF_IN, out, MATRIX(COMPLEX64, 4, 4), NULL, NULL));
    CHECK_NOT_TAKEN(cuferry_wavelet_transform_result(VECTOR(FLOAT16, 4), VECTOR(FLOAT32, 4), NULL, &result));
    CHECK_NOT_TAKEN(cuferry_wavelet_bispectrum_result(VECTOR(FLOAT32, 4), NULL, NULL, VECTOR(FLOAT32, 4), VECTOR(FLOAT16, 4),
                                                      NULL, &result));
}

static void test_a_kernel_refuses_it(void) {
    cuferry_kernel *saxpy;
    REQUIRE(cuferry_kernel_create(ptx, 0, "saxpy", NULL, &saxpy));
    for (int half = 0; half < 3; half++) {
        cuferry_argument arguments[] = {{sizeof *arguments, CUFERRY_SCALAR, in, LAYOUT(FLOAT32, .ndim = 0)},
                                        {sizeof *arguments, CUFERRY_IN, FLOAT_IN},
                                        {sizeof *arguments, CUFERRY_IN_OUT, FLOAT_OUT}};
        arguments[half].layout = LAYOUT(FLOAT16, .ndim = half > 0, .shape = {4});
        CHECK_NOT_TAKEN(cuferry_kernel_run(saxpy, arguments, 3, NULL, NULL));
    }
    CHECK(cuferry_kernel_destroy(saxpy) == CUFERRY_OK);
}

int main(void) {
    make_sets();
    for (int k = 0; k < D; k++) {
        for (int i = 0; i < M; i++) half_queries[i][k] = half_of(queries[i][k]);
        for (int j = 0; j < N; j++) half_points[j][k] = half_of(points[j][k]);
    }
    test_every_value_is_read();
    test_distances();
    test_searches(HALF_POINTS);
    test_distances_refuse_it_but_for_the_sets();
    test_sort_refuses_it();
    test_convolution_refuses_it();
    test_the_bispectrum_refuses_it();
    test_wavelets_refuse_it();
    if (has_gpu()) {
        start_driver();
        test_a_kernel_refuses_it();
        void *resident = to_gpu(half_points, sizeof half_points);
        test_searches(resident, LAYOUT(FLOAT16, .ndim = 2, .shape = {N, D}, .memory = CUFERRY_GPU_MEMORY));
        CHECK(cuferry_free_gpu(resident) == CUFERRY_OK);
    }
    CHECK(!memcmp(out, (float[32]){0}, sizeof out));
    return conclude();
}
