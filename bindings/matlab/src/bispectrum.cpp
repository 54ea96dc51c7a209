#include "gateway.hpp"
#include "signals.hpp"

namespace gateway {
namespace {

// Reads the struct that cuferry.internal.parseWindows makes.
cuferry::BispectrumOptions window_options(const mxArray *structure) {
    const auto number = [&](const char *name) { return integer(field(structure, name)); };
    cuferry::BispectrumOptions options{number("nfft"), number("hop")};
    options.window = number("window");
    options.bins = {number("firstBin"), number("endBin")};
    if (!mxIsEmpty(field(structure, "firstBin2"))) options.bins2 = {number("firstBin2"), number("endBin2")};
    return options;
}

// B = gateway('bispectrum', windows, output, removeMean, taper, pool, run, x[, y, z]); taper is a name or doubles, and
// pool holds dimensions of x.
const Command bispectrum("bispectrum", [](const Arguments &given) -> Results {
    Run run(given.at(5));
    cuferry::BispectrumOptions options = window_options(given[0]);
    const auto what = static_cast<cuferry::BispectrumOutput>(integer(given[1]));
    options.remove_mean = flag(given[2]);
    if (mxIsChar(given[3])) options.taper = text(given[3]);
    else options.taper_values = doubles(given[3]);
    // The library sees the axes reversed, so the host's dimension d is its dth from the end.
    for (double dimension : doubles(given[4])) options.pool.push_back(-static_cast<std::int64_t>(dimension));
    const auto [x, y, z] = three_signals(given, 6);
    Pages out(cuferry::detail::bispectrum_result(what, x, y, z, options));
    cuferry::detail::bispectrum_into(run.call, what, x, y, z, out.view(), options);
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
    return {column(cuferry::bispectrum_frequencies(window_options(given[0]), sample_rate))};
});

}  // namespace
}  // namespace gateway
