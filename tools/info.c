/* cuferry-info: lists the GPUs, says what "auto" would choose, and checks an answer on every device.
 * It exits with 1 if a check fails; having no GPU is not a failure. */
#include <cuferry.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 600, COORDINATES = 4 };

static void describe(const cuferry_device *gpu) {
    printf("GPU %d: %s\n", gpu->index, gpu->name);
    printf("  compute capability %d.%d, %d multiprocessors, %.1f GiB, %s\n", gpu->compute_major, gpu->compute_minor,
           gpu->multiprocessors, (double)gpu->memory_bytes / (1 << 30),
           gpu->watchdog ? "display watchdog" : "no watchdog");
    if (gpu->status != CUFERRY_OK) printf("  cannot be used: %s\n", gpu->problem);
}

static void show_choice(const cuferry_device *gpus, int count) {
    if (cuferry_check_gpu() != CUFERRY_OK) {
        printf("\nauto chooses the CPU, since no GPU can be used.\n  %s\n", cuferry_last_error());
    }
    for (int i = 0; i < count; i++) {
        if (gpus[i].preferred) {
            printf("\nauto chooses GPU %d (%s), or the CPU for jobs that are faster there.\n", i, gpus[i].name);
        }
    }
    const char *const variables[] = {"CUFERRY_DEVICE",  "CUFERRY_MEMORY_LIMIT", "CUFERRY_TIME_LIMIT",
                                     "CUFERRY_THREADS", "CUDA_VISIBLE_DEVICES"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value) printf("%s is set to \"%s\".\n", variables[i], value);
    }
}

/* Point i lies at i in all four coordinates, so points i and j are exactly 2 |i - j| apart. */
static int check(const char *device, const char *label) {
    static double points[POINTS][COORDINATES], distances[POINTS][POINTS];
    for (int i = 0; i < POINTS; i++) {
        for (int k = 0; k < COORDINATES; k++) points[i][k] = i;
        for (int j = 0; j < POINTS; j++) distances[i][j] = NAN;
    }
    const cuferry_layout in = {.size = sizeof in, .ndim = 2, .shape = {POINTS, COORDINATES}};
    const cuferry_layout out = {.size = sizeof out, .ndim = 2, .shape = {POINTS, POINTS}};
    const cuferry_run_options run = {.size = sizeof run, .device = device};
    cuferry_report report = {.size = sizeof report};
    if (cuferry_distance_matrix(points, &in, distances, &out, NULL, &run) || cuferry_last_report(&report)) {
        printf("  %s: FAILED: %s\n", label, cuferry_last_error());
        return 0;
    }
    for (int i = 0; i < POINTS; i++) {
        for (int j = 0; j < POINTS; j++) {
            if (distances[i][j] != 2.0 * abs(i - j)) {
                printf("  %s: FAILED: distance [%d, %d] is %g, not %d\n", label, i, j, distances[i][j], 2 * abs(i - j));
                return 0;
            }
        }
    }
    printf("  %s: ok (%s; %.1f ms with start-up)\n", label, report.method, 1e3 * report.total_time);
    return 1;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        fprintf(stderr, "usage: %s\nLists the GPUs that cuferry sees and checks each device. It takes no arguments.\n",
                argv[0]);
        return 2;
    }
    int32_t count = 0;
    int status = cuferry_device_count(&count);
    cuferry_device *gpus = calloc((size_t)count + 1, sizeof *gpus);
    for (int i = 0; gpus && i < count && status == CUFERRY_OK; i++) {
        gpus[i].size = sizeof gpus[i];
        status = cuferry_get_device(i, &gpus[i]);
    }
    if (!gpus || status != CUFERRY_OK) {
        fprintf(stderr, "%s\n", gpus ? cuferry_last_error() : "out of memory");
        free(gpus);
        return 1;
    }

    printf("cuferry %s\n", cuferry_version());
    if (count > 0) {
        printf("NVIDIA driver for CUDA %d.%d\n", gpus[0].driver_version / 1000, gpus[0].driver_version % 1000 / 10);
    }
    for (int i = 0; i < count; i++) describe(&gpus[i]);
    show_choice(gpus, count);

    printf("\nSelf-check, a %d x %d distance matrix:\n", POINTS, POINTS);
    int passed = check("cpu", "CPU");
    for (int i = 0; i < count; i++) {
        char device[32], label[32];
        snprintf(device, sizeof device, "gpu:%d", i);
        snprintf(label, sizeof label, "GPU %d", i);
        if (gpus[i].status == CUFERRY_OK) passed &= check(device, label);
    }
    free(gpus);
    return passed ? 0 : 1;
}
