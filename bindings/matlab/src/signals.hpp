// Batches of signals, and their results. The host has time first and the batch last, and the library the reverse.
#ifndef CUFERRY_GATEWAY_SIGNALS_HPP
#define CUFERRY_GATEWAY_SIGNALS_HPP

#include <array>

#include "gateway.hpp"

namespace gateway {

// The host's n x A x B as the library's B x A x n, where it lies. A single column has no batch.
cuferry::View<const void> signals(const mxArray *array);

// The arguments from that position on: x alone, or x, y and z.
std::array<cuferry::detail::Optional, 3> three_signals(const Arguments &given, std::size_t first);

// A new array for a result that ends in matrices: the library's B x A x J x K is the host's J x K x A x B.
class Pages {
public:
    explicit Pages(const cuferry::detail::Result &result);
    cuferry::View<void> view() const;
    mxArray *finish() { return out_.finish(); }

private:
    Output out_;
};

}  // namespace gateway

#endif
