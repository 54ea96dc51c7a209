#include "gateway.hpp"
#include "signals.hpp"

namespace gateway {
namespace {

// Reads the struct that cuferry.internal.parseWavelet makes, but for its precision.
cuferry::WaveletOptions wavelet_options(const mxArray *structure) {
    return {doubles(field(structure, "sampleRate")).at(0), text(field(structure, "wavelet")),
            doubles(field(structure, "f0")).at(0), integer(field(structure, "pad"))};
}

template <class Operation>
Results new_pages(Run &run, const Operation &operation) {
    Pages out(operation.result());
    operation.run(run.call, out.view());
    return {out.finish()};
}

// W = gateway('wavelet_transform', wavelet, frequencies, run, x)
const Command wavelet_transform("wavelet_transform", [](const Arguments &given) -> Results {
    Run run(given.at(2));
    const cuferry::WaveletOptions options = wavelet_options(given[0]);
    const std::string precision = text(field(given[0], "precision"));
    return new_pages(
        run, cuferry::detail::WaveletTransform(signals(given.at(3)), vector(given[1]), options, precision.c_str()));
});

// B = gateway('wavelet_bispectrum', wavelet, frequencies, frequencies2, windows, output, run, x[, y, z]); windows is a
// struct of window, hop and trimEdges.
const Command wavelet_bispectrum("wavelet_bispectrum", [](const Arguments &given) -> Results {
    Run run(given.at(5));
    cuferry::WaveletOptions options = wavelet_options(given[0]);
    const std::string precision = text(field(given[0], "precision"));
    options.frequencies2 = doubles(given[2]);
    options.window = integer(field(given[3], "window"));
    options.hop = integer(field(given[3], "hop"));
    options.trim_edges = flag(field(given[3], "trimEdges"));
    const auto what = static_cast<cuferry::BispectrumOutput>(integer(given[4]));
    const auto [x, y, z] = three_signals(given, 6);
    return new_pages(run,
                     cuferry::detail::WaveletBispectrum(what, x, y, z, vector(given[1]), options, precision.c_str()));
});

// f = gateway('log_frequencies', [lowest, highest, voices])
const Command log_frequencies("log_frequencies", [](const Arguments &given) -> Results {
    const std::vector<double> numbers = doubles(given.at(0));
    return {column(cuferry::log_frequencies(numbers.at(0), numbers.at(1), numbers.at(2)))};
});

}  // namespace
}  // namespace gateway
