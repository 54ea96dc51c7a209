// Devices, reports and pools.
#include "gateway.hpp"

namespace gateway {
namespace {

mxArray *to_host(const std::string &value) { return mxCreateString(value.c_str()); }
mxArray *to_host(cuferry::Status value) { return mxCreateString(cuferry::status_name(value)); }
mxArray *to_host(cuferry::Seconds value) { return mxCreateDoubleScalar(value.count()); }
mxArray *to_host(bool value) { return mxCreateLogicalScalar(value); }
template <class Integer>
mxArray *to_host(Integer value) {
    return mxCreateDoubleScalar(static_cast<double>(value));
}

// describe(item, set) calls set(name, value) for each field. An empty struct array has the fields too.
template <class Item, class Describe>
mxArray *struct_array(const std::vector<Item> &items, Describe describe) {
    std::vector<const char *> names;
    describe(Item{}, [&](const char *name, const auto &) { names.push_back(name); });
    mxArray *array =
        mxCreateStructMatrix(static_cast<mwSize>(items.size()), 1, static_cast<int>(names.size()), names.data());
    for (std::size_t i = 0; i < items.size(); i++) {
        describe(items[i], [&](const char *name, const auto &value) {
            mxSetField(array, static_cast<mwIndex>(i), name, to_host(value));
        });
    }
    return array;
}

const Command devices("devices", [](const Arguments &) -> Results {
    return {struct_array(cuferry::devices(), [](const cuferry::Device &device, auto set) {
        set("index", device.index);
        set("name", device.name);
        set("status", device.status);
        set("problem", device.problem);
        set("memoryBytes", device.memory_bytes);
        set("computeMajor", device.compute_major);
        set("computeMinor", device.compute_minor);
        set("multiprocessors", device.multiprocessors);
        set("driverVersion", device.driver_version);
        set("watchdog", device.watchdog);
        set("preferred", device.preferred);
    })};
});

const Command last_report("last_report", [](const Arguments &) -> Results {
    return {struct_array(std::vector{cuferry::last_report()}, [](const cuferry::Report &report, auto set) {
        set("operation", report.operation);
        set("status", report.status);
        set("device", report.device);
        set("reason", report.reason);
        set("method", report.method);
        set("gpus", report.gpus);
        set("streams", report.streams);
        set("threads", report.threads);
        set("chunks", report.chunks);
        set("launches", report.launches);
        set("longestLaunch", report.longest_launch);
        set("kernelTime", report.kernel_time);
        set("totalTime", report.total_time);
        set("peakGpuBytes", report.peak_gpu_bytes);
        set("peakHostBytes", report.peak_host_bytes);
        set("bytesToGpu", report.bytes_to_gpu);
        set("bytesFromGpu", report.bytes_from_gpu);
        set("replanned", report.replanned);
        set("moved", report.moved);
        set("itemsDone", report.items_done);
    })};
});

const Command check_gpu("check_gpu", [](const Arguments &) -> Results {
    cuferry::check_gpu();
    return {};
});

const Command release_pools("release_pools", [](const Arguments &) -> Results {
    cuferry::release_pools();
    return {};
});

}  // namespace
}  // namespace gateway
