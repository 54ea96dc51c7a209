/* What `make demo` runs: each job is done with one plain call, checked, and reported on. */
#include <cuferry.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Prints a job's line, and returns 1 if it failed. */
static int conclude(const char *job, int status, int right) {
    cuferry_report report = {.size = sizeof report};
    if (status != CUFERRY_OK || cuferry_last_report(&report) != CUFERRY_OK) {
        printf("%s: %s\n", job, cuferry_last_error());
        return 1;
    }
    printf("%s: %s, in %.2f ms on %s (%s)\n", job, right ? "right" : "WRONG", 1e3 * report.total_time, report.device,
           report.method);
    printf("    why there: %s\n", report.reason);
    return !right;
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        fprintf(stderr, "out of memory\n");
        exit(1);
    }
    return memory;
}

static int distances(int rows, int columns) {
    const size_t n = (size_t)rows, d = (size_t)columns;
    double *points = allocate(n * d, sizeof *points), *matrix = allocate(n * n, sizeof *matrix);
    for (size_t i = 0; i < n * d; i++) points[i] = (double)rand() / RAND_MAX;

    const int status = distanceMatrix(points, rows, columns, matrix);

    int right = 1;
    for (int sample = 0; sample < 100000; sample++) {
        const size_t i = (size_t)rand() % n, j = (size_t)rand() % n;
        long double sum = 0;
        for (size_t k = 0; k < d; k++) {
            const long double difference = points[i * d + k] - points[j * d + k];
            sum += difference * difference;
        }
        right &= fabsl(matrix[i * n + j] - sqrtl(sum)) <= 1e-14L * sqrtl(sum);
    }
    free(points);
    free(matrix);
    char job[80];
    snprintf(job, sizeof job, "distanceMatrix of %d x %d", rows, columns);
    return conclude(job, status, right);
}

int main(void) {
    int failures = distances(600, 600);
    failures += distances(8192, 256);
    return failures != 0;
}
