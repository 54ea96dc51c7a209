#include <cstring>

#include "gateway.hpp"

namespace gateway {
namespace {

// The library writes positions from 0 as int64; the host wants them from 1, as doubles.
void make_indices(void *positions, std::size_t count) {
    for (char *at = static_cast<char *>(positions), *end = at + 8 * count; at != end; at += 8) {
        std::int64_t position;
        std::memcpy(&position, at, 8);
        const auto index = static_cast<double>(position + 1);
        std::memcpy(at, &index, 8);
    }
}

// [B, I] = gateway('sort', A, descending, nanFirst, wantIndices, run) sorts A(:).
const Command sort("sort", [](const Arguments &given) -> Results {
    const auto keys = vector(given.at(0));
    const cuferry::SortOptions options{flag(given.at(1)), flag(given.at(2))};
    const cuferry::RunOptions run = run_options(given.at(4));
    Output sorted({keys.shape(0)}, mxGetClassID(given[0]));
    if (!flag(given.at(3))) {
        cuferry::sort_into(keys, sorted.view(), options, run);
        return {sorted.finish()};
    }
    Output indices({keys.shape(0)}, mxDOUBLE_CLASS);
    const cuferry::View<std::int64_t> positions(static_cast<std::int64_t *>(indices.view().data()), {keys.shape(0)});
    cuferry::detail::sort(keys, {}, sorted.view(), {}, positions, options, run);
    make_indices(positions.data(), keys.shape(0));
    return {sorted.finish(), indices.finish()};
});

}  // namespace
}  // namespace gateway
