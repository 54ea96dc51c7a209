// The spectra of consecutive windows: see `record` in core/bispectrum/record.go.
#pragma once

constexpr int THREADS = 256;

struct BispectrumRecords {
    double* start;
    int x, y, z, width, planes;

    __device__ long long pitch() const { return (long long)planes * width; }
};
