// A MEX file for the tests, built with the gateway's own arrays.cpp.
//
//   probe()         the bytes that glibc's malloc has handed out
//   probe(name)     a figure of the simulated driver
//   [bytes, copy, interleaved] = probe(array)
//                   the array as the library would see it, the array after a round trip, and which API this is
#include <dlfcn.h>
#include <malloc.h>

#include "gateway.hpp"

static double simulator_stat(const std::string &name) {
    void *simulator = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return reinterpret_cast<double (*)(int, const char *)>(dlsym(simulator, "cusim_stat"))(-1, name.c_str());
}

static void round_trip(const mxArray *array, mxArray **results) {
    const auto seen = gateway::input(array);
    const mxComplexity complexity = mxIsComplex(array) ? mxCOMPLEX : mxREAL;
    const std::size_t element_bytes[] = {8, 4, 1, 2, 4, 8, 1, 2, 4, 8, 8, 16};
    const std::size_t size = mxGetNumberOfElements(array) * element_bytes[seen.layout()->dtype];
    gateway::Output bytes({size}, mxUINT8_CLASS);
    gateway::Output copy({seen.shape(0), seen.shape(1)}, mxGetClassID(array), complexity);
    std::copy_n(static_cast<const char *>(seen.data()), size, static_cast<char *>(bytes.view().data()));
    std::copy_n(static_cast<const char *>(seen.data()), size, static_cast<char *>(copy.view().data()));
    results[0] = bytes.finish();
    results[1] = copy.finish();
    results[2] = mxCreateLogicalScalar(CUFERRY_INTERLEAVED_COMPLEX);
}

void mexFunction(int wanted, mxArray *results[], int given, const mxArray *arguments[]) {
    if (given == 0) results[0] = mxCreateDoubleScalar(static_cast<double>(mallinfo2().hblkhd + mallinfo2().uordblks));
    else if (wanted == 3) round_trip(arguments[0], results);
    else results[0] = mxCreateDoubleScalar(simulator_stat(gateway::text(arguments[0])));
}
