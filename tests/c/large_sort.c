/* radixSortPairs on 63,961,153 pairs, checked in linear time: each key is a hash of its value. */
#include <stdlib.h>

#include "check.h"

static uint32_t key_of(uint64_t position) { return (uint32_t)(position * position * 0x9e3779b97f4a7c15u >> 32); }

int main(void) {
    const uint32_t n = 63961153;
    uint32_t *keys = malloc(n * sizeof *keys), *values = malloc(n * sizeof *values);
    if (!keys || !values) return 1;
    for (uint32_t i = 0; i < n; i++) keys[i] = key_of(values[i] = i);
    CHECK(radixSortPairs(keys, values, n) == CUFERRY_OK);

    size_t wrong = 0;
    for (uint32_t i = 0; i < n; i++) {
        wrong += values[i] >= n || keys[i] != key_of(values[i]);
        wrong += i > 0 && (keys[i - 1] == keys[i] ? values[i - 1] >= values[i] : keys[i - 1] > keys[i]);
    }
    CHECK(wrong == 0);

    cuferry_report report = {.size = sizeof report};
    CHECK(cuferry_last_report(&report) == CUFERRY_OK);
    printf("%.3f s on %s\n", report.total_time, report.device);
    free(keys);
    free(values);
    return conclude();
}
