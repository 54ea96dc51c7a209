#include "gateway.hpp"

namespace gateway {
namespace {

cuferry::Mode mode(const std::string &shape) {
    using cuferry::Mode;
    return shape == "same" ? Mode::matlab_same : shape == "valid" ? Mode::matlab_valid : Mode::full;
}

// W = gateway('convolve', A, b, correlate, part, method, run) takes each column of A as a signal. part is a shape of
// CONV's, or the first and the last lag.
const Command convolve("convolve", [](const Arguments &given) -> Results {
    Run run(given.at(5));
    const mxArray *a = given[0], *b = given[1], *part = given[3];
    cuferry::ConvolveOptions options{cuferry::Mode::full, text(given[4])};
    options.axis = 0;
    if (mxIsChar(part)) {
        options.mode = mode(text(part));
    } else {
        const std::vector<double> lags = doubles(part);
        options.lags = {static_cast<std::int64_t>(lags.at(0)), static_cast<std::int64_t>(lags.at(1)) + 1};
    }
    const cuferry::detail::Convolution convolution(flag(given[2]), input(a), vector(b), options);
    // The class is MATLAB's, which unlike the library's is never an integer, and is single beside a double.
    Output out(convolution.shape(), mxIsSingle(a) || mxIsSingle(b) ? mxSINGLE_CLASS : mxDOUBLE_CLASS,
               mxIsComplex(a) || mxIsComplex(b) ? mxCOMPLEX : mxREAL);
    convolution.run(run.call, out.view());
    return {out.finish()};
});

}  // namespace
}  // namespace gateway
