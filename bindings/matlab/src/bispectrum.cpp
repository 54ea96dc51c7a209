#include "gateway.hpp"

namespace gateway {
namespace {

// Reads the struct that cuferry.internal.parseWindows makes.
cuferry::BispectrumOptions window_options(const mxArray *structure) {
    cuferry::BispectrumOptions options{integer(field(structure, "nfft")), integer(field(structure, "hop"))};
    options.bins = {integer(field(structure, "firstBin")), integer(field(structure, "endBin"))};
    return options;
}

// The host's B(j, k, w) as the library's B[w, j, k].
cuferry::View<void> windows_first(const Output &stack) {
    cuferry_layout layout = *stack.view().layout();
    const std::int64_t bins = layout.shape[0], windows = layout.shape[2];
    const std::int64_t window_bytes = static_cast<std::int64_t>(stack.bytes()) / windows;
    layout.order = CUFERRY_STRIDED;
    std::swap(layout.shape[0], layout.shape[2]);
    layout.byte_strides[0] = window_bytes;
    layout.byte_strides[1] = window_bytes / bins / bins;
    layout.byte_strides[2] = window_bytes / bins;
    return {stack.view().data(), layout};
}

// B = gateway('bispectrum', windows, output, removeMean, taper, run, x[, y, z]); taper is a name or doubles.
const Command bispectrum("bispectrum", [](const Arguments &given) -> Results {
    Run run(given.at(4));
    cuferry::BispectrumOptions options = window_options(given.at(0));
    const auto what = static_cast<cuferry::BispectrumOutput>(integer(given.at(1)));
    options.remove_mean = flag(given.at(2));
    if (mxIsChar(given.at(3))) options.taper = text(given[3]);
    else options.taper_values = doubles(given[3]);
    const auto x = vector(given.at(5));
    cuferry::detail::Optional y, z;
    if (given.size() > 6) {
        y = vector(given[6]);
        z = vector(given.at(7));
    }
    Output out(cuferry::detail::bispectrum_result(what, x, y, z, options));
    const auto seen = out.view().layout()->ndim == 3 ? windows_first(out) : out.view();
    cuferry::detail::bispectrum_into(run.call, what, x, y, z, seen, options);
    return {out.finish()};
});

// count = gateway('bispectrum_windows', windows, samples)
const Command bispectrum_windows("bispectrum_windows", [](const Arguments &given) -> Results {
    const auto samples = static_cast<std::size_t>(integer(given.at(1)));
    return {mxCreateDoubleScalar(static_cast<double>(cuferry::bispectrum_shape(samples, window_options(given[0]))[0]))};
});

// f = gateway('bispectrum_frequencies', windows, sampleRate)
const Command bispectrum_frequencies("bispectrum_frequencies", [](const Arguments &given) -> Results {
    const double sample_rate = doubles(given.at(1)).at(0);
    const std::vector<double> values = cuferry::bispectrum_frequencies(window_options(given[0]), sample_rate);
    Output out({values.size()}, mxDOUBLE_CLASS);
    std::copy(values.begin(), values.end(), static_cast<double *>(out.view().data()));
    return {out.finish()};
});

}  // namespace
}  // namespace gateway
