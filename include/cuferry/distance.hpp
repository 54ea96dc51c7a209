// Distances between the rows of matrices of float or double. A matrix is an Array, a View, or a container of equally
// long rows. The _into forms write to an Array or a View of the right shape.
#ifndef CUFERRY_DISTANCE_HPP
#define CUFERRY_DISTANCE_HPP

#include "array.hpp"
#include "run.hpp"

namespace cuferry {

struct DistanceOptions {
    std::string metric = "euclidean";  // as in cuferry_distance_options
};

namespace detail {

inline cuferry_distance_options to_c(const DistanceOptions &options) {
    auto result = sized<cuferry_distance_options>();
    result.metric = c_string(options.metric, "the metric");
    return result;
}

}  // namespace detail

// out(i, j) is the distance between row i of x and row j of y.
template <class X, class Y, class Out>
void cdist_into(const X &x, const Y &y, Out &&out, const DistanceOptions &options = {}, const RunOptions &run = {}) {
    const auto from = detail::input(x, "x");
    const auto to = detail::input(y, "y");
    const auto a = detail::width_if_no_rows(from, to);
    const auto b = detail::width_if_no_rows(to, from);
    const auto result = detail::output(out);
    const auto how = detail::to_c(options);
    detail::call(run, cuferry_cdist, a.data(), a.layout(), b.data(), b.layout(), result.data(), result.layout(), &how);
}

template <class X, class Y>
Array<detail::Element<X>> cdist(const X &x, const Y &y, const DistanceOptions &options = {},
                                const RunOptions &run = {}) {
    const auto from = detail::input(x, "x");
    const auto to = detail::input(y, "y");
    Array<detail::Element<X>> out({from.shape(0), to.shape(0)});
    cdist_into(from, to, out, options, run);
    return out;
}

// The distances between the rows of x: exactly symmetric, with a zero diagonal.
template <class X, class Out>
void distance_matrix_into(const X &x, Out &&out, const DistanceOptions &options = {}, const RunOptions &run = {}) {
    const auto points = detail::input(x, "x");
    const auto result = detail::output(out);
    const auto how = detail::to_c(options);
    detail::call(run, cuferry_distance_matrix, points.data(), points.layout(), result.data(), result.layout(), &how);
}

template <class X>
Array<detail::Element<X>> distance_matrix(const X &x, const DistanceOptions &options = {}, const RunOptions &run = {}) {
    const auto points = detail::input(x, "x");
    Array<detail::Element<X>> out({points.shape(0), points.shape(0)});
    distance_matrix_into(points, out, options, run);
    return out;
}

}  // namespace cuferry

#endif
