/* The smallest square matrix with over 2^31 entries: 16 GiB. */
#include <stdlib.h>

#include "check.h"

int main(void) {
    enum { N = 46341, D = 4 };
    double(*in)[D] = malloc(N * sizeof *in), (*out)[N] = malloc(N * sizeof *out);
    if (!in || !out) return 2;
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < D; k++) in[i][k] = i;
    }
    CHECK(distanceMatrix(*in, N, D, *out) == CUFERRY_OK);
    long wrong = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) wrong += out[i][j] != 2.0 * abs(i - j);
    }
    CHECK(wrong == 0);
    cuferry_report report = {.size = sizeof report};
    CHECK(cuferry_last_report(&report) == CUFERRY_OK);
    printf("%.2f s on %s\n", report.total_time, report.device);
    free(in);
    free(out);
    return conclude();
}
