#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "check.h"

static const double points[3][2] = {{0, 0}, {3, 4}, {6, 8}};
static const double expected[3][3] = {{0, 5, 10}, {5, 0, 5}, {10, 5, 0}};

static cuferry_layout matrix(int64_t rows, int64_t columns) {
    return (cuferry_layout){.size = sizeof(cuferry_layout), .ndim = 2, .shape = {rows, columns}};
}

static void test_sets_of_other_types(void) {
    const uint8_t bytes[3][2] = {{0, 0}, {3, 4}, {6, 8}};
    const float singles[3][2] = {{0, 0}, {3, 4}, {6, 8}};
    double out[3][3];
    cuferry_layout x = matrix(3, 2), y = x, square = matrix(3, 3);
    x.dtype = CUFERRY_UINT8;
    y.dtype = CUFERRY_FLOAT32;
    CHECK(cuferry_cdist(bytes, &x, singles, &y, out, &square, NULL, NULL) == CUFERRY_OK);
    CHECK(!memcmp(out, expected, sizeof out));
    square.dtype = CUFERRY_FLOAT32;
    CHECK_REFUSED(cuferry_cdist(bytes, &x, singles, &y, out, &square, NULL, NULL), CUFERRY_BAD_TYPE,
                  "out is float32, but the distances of uint8 and float32 points are float64");
}

static void test_600_by_600(void) {
    enum { N = 600 };
    static double in[N][N], out[N][N];
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < N; k++) in[i][k] = 1000.0 + (double)rand() / RAND_MAX;
    }
    CHECK(distanceMatrix(*in, N, N, *out) == CUFERRY_OK);
    int wrong = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            long double sum = 0;
            for (int k = 0; k < N; k++) sum += (long double)(in[i][k] - in[j][k]) * (in[i][k] - in[j][k]);
            wrong += !(fabsl(out[i][j] - sqrtl(sum)) <= 1e-14L * sqrtl(sum)) || out[i][j] != out[j][i];
        }
    }
    CHECK(wrong == 0);

    cuferry_report report = {.size = sizeof report};
    const char *device = getenv("CUFERRY_DEVICE");
    CHECK(cuferry_last_report(&report) == CUFERRY_OK && !strcmp(report.operation, "distanceMatrix"));
    CHECK(device && report.gpus == !strcmp(device, "gpu") && (report.launches > 0) == report.gpus);
}

static void test_plain_refusals(void) {
    double out[3][3] = {{0}};
    CHECK_REFUSED(distanceMatrix(NULL, 3, 2, *out), CUFERRY_BAD_ARGUMENT, "distanceMatrix: in is NULL");
    CHECK_REFUSED(distanceMatrix(*points, 3, 2, NULL), CUFERRY_BAD_ARGUMENT, "out is NULL");
    CHECK_REFUSED(distanceMatrix((const double *)8, 3, 2, *out), CUFERRY_BAD_ARGUMENT, "not a valid pointer");
    CHECK_REFUSED(distanceMatrix((const double *)-8, 3, 2, *out), CUFERRY_BAD_ARGUMENT, "not a valid pointer");
    CHECK_REFUSED(distanceMatrix((const double *)0x8000, 3, 2, *out), CUFERRY_BAD_ARGUMENT, "not mapped");
    CHECK_REFUSED(distanceMatrix(*points, -3, 2, *out), CUFERRY_BAD_ARGUMENT, "negative size: -3 x 2");
    CHECK_REFUSED(distanceMatrix(*points, 3, INT_MIN, *out), CUFERRY_BAD_ARGUMENT, "negative size");
    CHECK_REFUSED(distanceMatrix(*points, INT_MAX, INT_MAX, *out), CUFERRY_BAD_ARGUMENT, "too large");
    CHECK_REFUSED(distanceMatrix(out[1], 3, 2, *out), CUFERRY_BAD_ARGUMENT, "out overlaps in");
    CHECK(!memcmp(out, (double[9]){0}, sizeof out));
    CHECK(distanceMatrix(NULL, 0, 5, NULL) == CUFERRY_OK && !*cuferry_last_error());
}

static void test_orders_and_metrics(void) {
    const double by_column[6] = {0, 3, 6, 0, 4, 8};
    double out[3][3];
    cuferry_layout x = matrix(3, 2), square = matrix(3, 3), y = matrix(2, 2), wide = matrix(3, 2);
    x.order = wide.order = CUFERRY_COLUMN_MAJOR;
    CHECK(cuferry_distance_matrix(by_column, &x, out, &square, NULL, NULL) == CUFERRY_OK);
    CHECK(!memcmp(out, expected, sizeof out));
    const cuferry_distance_options squared = {.size = sizeof squared, .metric = "sqeuclidean"};
    CHECK(cuferry_cdist(by_column, &x, points, &y, out, &wide, &squared, NULL) == CUFERRY_OK);
    CHECK(!memcmp(out, (double[6]){0, 25, 100, 25, 0, 25}, 6 * sizeof(double)));
}

static void test_layout_refusals(void) {
    double out[3][3] = {{0}};
    const cuferry_layout x = matrix(3, 2), square = matrix(3, 3);
    cuferry_layout bad;
#define CHECK_Y(change, status, phrase) \
    bad = x, change;                    \
    CHECK_REFUSED(cuferry_cdist(points, &x, points, &bad, out, &square, NULL, NULL), status, phrase)
    CHECK_Y(bad.size = 0, CUFERRY_BAD_ARGUMENT, "y_layout.size is 0");
    CHECK_Y(bad.shape[1] = 1, CUFERRY_BAD_ARGUMENT, "x has 2 columns and y has 1");
    CHECK_Y(bad.shape[0] = 2, CUFERRY_BAD_ARGUMENT, "out is 3 x 3, but the result is 3 x 2");
    CHECK_Y(bad.shape[0] = INT64_MAX, CUFERRY_BAD_ARGUMENT, "too large");
    CHECK_Y(bad.ndim = 1, CUFERRY_BAD_ARGUMENT, "y must have 2 dimensions");
    CHECK_Y(bad.ndim = 9, CUFERRY_BAD_ARGUMENT, "9 dimensions");
    CHECK_Y(bad.order = 3, CUFERRY_BAD_ARGUMENT, "unknown order 3");
    CHECK_Y(bad.dtype = 99, CUFERRY_BAD_TYPE, "unknown dtype 99");
    CHECK_Y(bad.dtype = CUFERRY_COMPLEX64, CUFERRY_BAD_TYPE, "y is complex64");
    CHECK_Y((bad.order = CUFERRY_STRIDED, bad.byte_strides[0] = INT64_MIN), CUFERRY_BAD_ARGUMENT, "too large");
    CHECK_Y((bad.order = CUFERRY_STRIDED, bad.byte_strides[0] = -(1LL << 50)), CUFERRY_BAD_ARGUMENT, "address space");
    CHECK_REFUSED(cuferry_distance_matrix(points, NULL, out, &square, NULL, NULL), CUFERRY_BAD_ARGUMENT,
                  "x_layout is NULL");
    CHECK(!memcmp(out, (double[9]){0}, sizeof out));
}

static void test_a_single_query(void) {
    double distances[2];
    int64_t indices[2];
    const cuferry_layout x = matrix(3, 2), query = {.size = sizeof query, .ndim = 1, .shape = {2}};
    cuferry_layout found = {.size = sizeof found}, row = matrix(1, 2);
    CHECK(cuferry_nearest_result(&query, &x, 2, NULL, &found) == CUFERRY_OK && found.ndim == 1 && found.shape[0] == 2);
    cuferry_layout where = found;
    where.dtype = CUFERRY_INT64;
    CHECK(cuferry_nearest(points[2], &query, points, &x, distances, &found, indices, &where, NULL, NULL) == CUFERRY_OK);
    CHECK(distances[0] == 0 && distances[1] == 5 && indices[0] == 2 && indices[1] == 1);
    CHECK_REFUSED(cuferry_nearest(points[2], &query, points, &x, distances, &row, indices, &where, NULL, NULL),
                  CUFERRY_BAD_ARGUMENT, "distances must have 1 dimension");
}

static void test_exclude_self_and_packed(void) {
    const uint8_t bits[3] = {0xf0, 0xf1, 0x0f};
    double distances[3], table[3][3];
    int64_t indices[3];
    cuferry_layout x = matrix(3, 1), found = x, where = x, square = matrix(3, 3);
    x.dtype = CUFERRY_UINT8;
    where.dtype = CUFERRY_INT64;
    cuferry_distance_options options = {.size = sizeof options, .metric = "hamming", .exclude_self = 1, .packed = 1};
    CHECK(cuferry_nearest(bits, &x, bits, &x, distances, &found, indices, &where, &options, NULL) == CUFERRY_OK);
    CHECK(!memcmp(distances, (double[3]){0.125, 0.125, 0.875}, sizeof distances));
    CHECK(!memcmp(indices, (int64_t[3]){1, 0, 1}, sizeof indices));
    CHECK_REFUSED(cuferry_distance_matrix(bits, &x, table, &square, &options, NULL), CUFERRY_BAD_ARGUMENT,
                  "exclude_self is only for a search");
    /* A program that was built before these fields has a struct that ends where they begin. */
    options.size = offsetof(cuferry_distance_options, exclude_self);
    CHECK(cuferry_distance_matrix(bits, &x, table, &square, &options, NULL) == CUFERRY_OK && table[0][1] == 1);
}

int main(void) {
    test_600_by_600();
    test_sets_of_other_types();
    test_plain_refusals();
    test_orders_and_metrics();
    test_layout_refusals();
    test_a_single_query();
    test_exclude_self_and_packed();
    return conclude();
}
