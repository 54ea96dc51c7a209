// B(w, j, k) = X[j] Y[k] conj(Z[(j + k) mod nfft]), where X, Y and Z are the unscaled DFTs of window w of signals of
// integers, floats or doubles. A result has single precision if every signal is float, and otherwise double. The
// template argument chooses the output:
//
//   auto mean = cuferry::bispectrum<cuferry::BispectrumOutput::mean>(x, {256, 128});   // nfft and hop
#ifndef CUFERRY_BISPECTRUM_HPP
#define CUFERRY_BISPECTRUM_HPP

#include <optional>

#include "array.hpp"
#include "call.hpp"
#include "result.hpp"

namespace cuferry {

enum class BispectrumOutput {
    stack = CUFERRY_BISPECTRUM_STACK,              // complex, windows x bins x bins
    magnitude = CUFERRY_BISPECTRUM_MAGNITUDE,      // real, windows x bins x bins
    mean = CUFERRY_BISPECTRUM_MEAN,                // complex, bins x bins
    bicoherence = CUFERRY_BISPECTRUM_BICOHERENCE,  // real, bins x bins: the squared bicoherence, in [0, 1]
};

struct BispectrumOptions {
    std::int64_t nfft = 0;               // the samples in a window; it has no default
    std::int64_t hop = 0;                // the samples from one window to the next; 0 is nfft
    std::string taper{};                 // the periodic "hann", "hamming" or "blackman"
    std::vector<double> taper_values{};  // or nfft values of your own
    bool remove_mean = false;            // from each window, before the taper
    std::optional<Range> bins{};         // of j and k; negative bins are negative frequencies
};

namespace detail {

inline cuferry_bispectrum_options to_c(const BispectrumOptions &options, BispectrumOutput what = {}) {
    auto result = sized<cuferry_bispectrum_options>();
    result.nfft = options.nfft;
    result.hop = options.hop;
    result.taper = c_string(options.taper, "the taper");
    result.output = static_cast<std::int32_t>(what);
    result.remove_mean = options.remove_mean;
    if (const auto &bins = options.bins) {
        constexpr std::int64_t huge = std::int64_t{1} << 62;
        if (bins->end <= bins->begin || bins->begin <= -huge || bins->end >= huge) {
            throw Error(Status::bad_argument, "the range of bins is empty, or beyond any signal.");
        }
        result.first_bin = bins->begin;
        result.bins = bins->end - bins->begin;
    }
    return result;
}

inline Result bispectrum_result(BispectrumOutput what, const Optional &x, const Optional &y, const Optional &z,
                                const BispectrumOptions &options) {
    const auto how = to_c(options, what);
    return result<cuferry_bispectrum_result>(x.layout(), y.layout(), z.layout(), &how);
}

inline void bispectrum_into(Call &call, BispectrumOutput what, const Optional &x, const Optional &y, const Optional &z,
                            const Optional &out, const BispectrumOptions &options) {
    const auto how = to_c(options, what);
    const Optional taper = options.taper_values.empty() ? Optional() : as_view(options.taper_values);
    call.invoke(cuferry_bispectrum, x.data(), x.layout(), y.data(), y.layout(), z.data(), z.layout(), taper.data(),
                taper.layout(), out.data(), out.layout(), &how);
}

constexpr bool is_complex(BispectrumOutput what) {
    return what == BispectrumOutput::stack || what == BispectrumOutput::mean;
}

}  // namespace detail

// The shape of an output for a signal of that many samples. The first length of a stack is the number of windows.
inline Shape bispectrum_shape(std::size_t samples, const BispectrumOptions &options,
                              BispectrumOutput what = BispectrumOutput::stack) {
    const auto how = detail::to_c(options);
    std::int64_t windows = 0, bins = 0;
    detail::check(cuferry_bispectrum_shape(static_cast<std::int64_t>(samples), &how, &windows, &bins));
    const auto side = static_cast<std::size_t>(bins);
    if (what == BispectrumOutput::mean || what == BispectrumOutput::bicoherence) return {side, side};
    return {static_cast<std::size_t>(windows), side, side};
}

// The frequency, bin * sample_rate / nfft, of each row and column of a result.
inline std::vector<double> bispectrum_frequencies(const BispectrumOptions &options, double sample_rate = 1) {
    return detail::named("bispectrum_frequencies", {}, [&](detail::Call &) {
        std::vector<double> out(bispectrum_shape(static_cast<std::size_t>(options.nfft), options).back());
        const auto how = detail::to_c(options);
        detail::check(cuferry_bispectrum_frequencies(sample_rate, &how, out.data()));
        return out;
    });
}

namespace detail {

template <BispectrumOutput what, class Real, class T>
auto bispectrum(Call &call, const Input<T> &x, const Optional &y, const Optional &z, const BispectrumOptions &options) {
    static_assert(std::is_arithmetic_v<T>, "a signal's samples are real");
    using Value = std::conditional_t<is_complex(what), std::complex<Real>, Real>;
    Array<Value> out(bispectrum_result(what, x, y, z, options).shape);
    bispectrum_into(call, what, x, y, z, output(out), options);
    return out;
}

}  // namespace detail

// An Array of the chosen output.
template <BispectrumOutput what = BispectrumOutput::stack, class X>
auto bispectrum(const X &x, const BispectrumOptions &options, const RunOptions &run = {}) {
    return detail::named("bispectrum", run, [&](detail::Call &call) {
        return detail::bispectrum<what, detail::Precision<X>>(call, detail::input(x, "x", &call), {}, {}, options);
    });
}

// The cross-bispectrum of three equally long signals.
template <BispectrumOutput what = BispectrumOutput::stack, class X, class Y, class Z>
auto bispectrum(const X &x, const Y &y, const Z &z, const BispectrumOptions &options, const RunOptions &run = {}) {
    return detail::named("bispectrum", run, [&](detail::Call &call) {
        return detail::bispectrum<what, detail::Precision<X, Y, Z>>(
            call, detail::input(x, "x", &call), detail::input(y, "y", &call), detail::input(z, "z", &call), options);
    });
}

template <BispectrumOutput what = BispectrumOutput::stack, class X, class Out>
void bispectrum_into(const X &x, Out &&out, const BispectrumOptions &options, const RunOptions &run = {}) {
    detail::named("bispectrum_into", run, [&](detail::Call &call) {
        detail::bispectrum_into(call, what, detail::input(x, "x", &call), {}, {}, detail::output(out), options);
    });
}

template <BispectrumOutput what = BispectrumOutput::stack, class X, class Y, class Z, class Out>
void bispectrum_into(const X &x, const Y &y, const Z &z, Out &&out, const BispectrumOptions &options,
                     const RunOptions &run = {}) {
    detail::named("bispectrum_into", run, [&](detail::Call &call) {
        detail::bispectrum_into(call, what, detail::input(x, "x", &call), detail::input(y, "y", &call),
                                detail::input(z, "z", &call), detail::output(out), options);
    });
}

// |sum B|^2 / (sum |X[j] Y[k]|^2 sum |Z[j + k]|^2), summing over the windows.
template <class X>
auto bicoherence(const X &x, const BispectrumOptions &options, const RunOptions &run = {}) {
    return detail::named("bicoherence", run, [&](detail::Call &call) {
        const auto signal = detail::input(x, "x", &call);
        return detail::bispectrum<BispectrumOutput::bicoherence, detail::Precision<X>>(call, signal, {}, {}, options);
    });
}

}  // namespace cuferry

#endif
