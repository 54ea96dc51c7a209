// Convolution and correlation of a signal, or of each line along an axis, with one filter. Two integer inputs give
// exact std::int64_t; any others give the type that C++ gives a sum of their real parts, and complex if either is.
#ifndef CUFERRY_CONVOLUTION_HPP
#define CUFERRY_CONVOLUTION_HPP

#include <optional>

#include "array.hpp"
#include "call.hpp"
#include "result.hpp"

namespace cuferry {

// Which lags of a signal of n values and a filter of m. The first three are SciPy's. There are none if either is empty.
enum class Mode {
    full,          // the n + m - 1 at which they overlap
    same,          // the middle n
    valid,         // the |n - m| + 1 at which the shorter lies wholly within the longer
    matlab_same,   // the middle n, one later than SciPy's if m is even
    matlab_valid,  // those at which the filter lies wholly within the signal
};

struct ConvolveOptions {
    Mode mode = Mode::full;
    std::string method = "auto";  // or "direct" or "fft"
    // In place of a mode; the others cost nothing. The first lag is 0 for convolve, and 1 - m for correlate.
    std::optional<Range> lags{};
    int axis = -1;  // along which the signals lie; 0 is the first and -1 the last
};

namespace detail {

template <class T>
struct RealPart {
    using type = T;
};
template <class T>
struct RealPart<std::complex<T>> {
    using type = T;
};

template <class A, class B, class RealA = typename RealPart<A>::type, class RealB = typename RealPart<B>::type,
          class Real = std::common_type_t<RealA, RealB>>
using Product = std::conditional_t<
    std::is_integral_v<Real>, std::int64_t,
    std::conditional_t<std::is_same_v<A, RealA> && std::is_same_v<B, RealB>, Real, std::complex<Real>>>;

inline std::string text(Range range) {
    return "[" + std::to_string(range.begin) + ", " + std::to_string(range.end) + ")";
}

// A cuferry_convolve_options for these inputs, and the shape of the result.
class Convolution {
public:
    Convolution(bool correlate, const Optional &a, const Optional &b, const ConvolveOptions &options) : a_(a), b_(b) {
        static const char *const modes[] = {"full", "same", "valid", "matlab same", "matlab valid"};
        const auto mode = static_cast<std::size_t>(options.mode);
        how_.method = c_string(options.method, "the method");
        how_.correlate = correlate;
        how_.mode = mode < std::size(modes) ? modes[mode] : "unknown";
        how_.has_axis = 1;
        how_.axis = options.axis;
        if (!options.lags) return;
        if (options.mode != Mode::full) throw Error(Status::bad_argument, "give lags or a mode, not both.");
        take_lags(*options.lags);
    }

    Shape shape() const {
        return lags_shape_ ? *lags_shape_ : result<cuferry_convolve_result>(a_.layout(), b_.layout(), &how_).shape;
    }

    void run(Call &call, const Optional &out) const {
        if (lags_shape_ && shape_of(*out.layout()) != *lags_shape_) {
            throw Error(Status::bad_argument, "out must have the shape of a, but with one value for each lag.");
        }
        call.invoke(cuferry_convolve, a_.data(), a_.layout(), b_.data(), b_.layout(), out.data(), out.layout(), &how_);
    }

private:
    // The library takes a range as its first index in the full result, and the length of out.
    void take_lags(Range lags) {
        Shape part = shape();
        std::size_t &length = how_.axis < 0 ? part.end()[how_.axis] : part.begin()[how_.axis];
        const std::int64_t lowest = how_.correlate ? 1 - b_.layout()->shape[0] : 0;
        const Range full{lowest, lowest + static_cast<std::int64_t>(length)};
        if (lags.begin == lags.end) lags = {lowest, lowest};
        if (lags.begin > lags.end || lags.begin < full.begin || lags.end > full.end) {
            throw Error(Status::bad_argument,
                        "lags is " + text(lags) + ", but the result has only " + text(full) + ".");
        }
        how_.mode = nullptr;
        how_.start = lags.begin - lowest;
        length = static_cast<std::size_t>(lags.end - lags.begin);
        lags_shape_ = part;
    }

    Optional a_, b_;
    cuferry_convolve_options how_ = sized<cuferry_convolve_options>();
    std::optional<Shape> lags_shape_;
};

template <class A, class B>
auto convolve(Call &call, bool correlate, const Input<A> &a, const Input<B> &b, const ConvolveOptions &options) {
    const Convolution convolution(correlate, a, b, options);
    Array<Product<A, B>> out(convolution.shape());
    convolution.run(call, output(out));
    return out;
}

}  // namespace detail

// An Array of the sum over j of a[k - j] b[j], for each lag k.
template <class A, class B>
auto convolve(const A &a, const B &b, const ConvolveOptions &options = {}, const RunOptions &run = {}) {
    return detail::named("convolve", run, [&](detail::Call &call) {
        return detail::convolve(call, false, detail::input(a, "a", &call), detail::input(b, "b", &call), options);
    });
}

template <class A, class B, class Out>
void convolve_into(const A &a, const B &b, Out &&out, const ConvolveOptions &options = {}, const RunOptions &run = {}) {
    detail::named("convolve_into", run, [&](detail::Call &call) {
        detail::Convolution(false, detail::input(a, "a", &call), detail::input(b, "b", &call), options)
            .run(call, detail::output(out));
    });
}

// An Array of the sum over j of a[k + j] conj(b[j]), for each lag k.
template <class A, class B>
auto correlate(const A &a, const B &b, const ConvolveOptions &options = {}, const RunOptions &run = {}) {
    return detail::named("correlate", run, [&](detail::Call &call) {
        return detail::convolve(call, true, detail::input(a, "a", &call), detail::input(b, "b", &call), options);
    });
}

template <class A, class B, class Out>
void correlate_into(const A &a, const B &b, Out &&out, const ConvolveOptions &options = {},
                    const RunOptions &run = {}) {
    detail::named("correlate_into", run, [&](detail::Call &call) {
        detail::Convolution(true, detail::input(a, "a", &call), detail::input(b, "b", &call), options)
            .run(call, detail::output(out));
    });
}

}  // namespace cuferry

#endif
