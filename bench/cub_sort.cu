// Prints the median seconds that CUB's DeviceRadixSort takes for argv[1] random uint32 pairs already on the GPU.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <random>
#include <vector>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        std::fprintf(stderr, "cub_sort: %s\n", cudaGetErrorString(result));
        std::exit(1);
    }
}

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    const int n = std::atoi(argv[1]);
    std::vector<unsigned> host(n);
    std::generate(host.begin(), host.end(), std::mt19937());

    unsigned *keys, *values, *sorted_keys, *sorted_values;
    for (unsigned** array : {&keys, &values, &sorted_keys, &sorted_values}) {
        check(cudaMalloc(array, n * sizeof(unsigned)));
        check(cudaMemcpy(*array, host.data(), n * sizeof(unsigned), cudaMemcpyHostToDevice));
    }
    void* temporary = nullptr;
    size_t bytes = 0;
    const auto sort = [&] {
        check(cub::DeviceRadixSort::SortPairs(temporary, bytes, keys, sorted_keys, values, sorted_values, n));
    };
    sort();  // without temporary memory it only says how much it needs
    check(cudaMalloc(&temporary, bytes));
    sort();

    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> milliseconds(5);
    for (float& time : milliseconds) {
        check(cudaEventRecord(start));
        sort();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&time, start, stop));
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    std::printf("%g\n", milliseconds[2] / 1e3);
}
