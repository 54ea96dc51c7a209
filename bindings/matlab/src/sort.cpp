#include "gateway.hpp"

namespace gateway {
namespace {

// What the two commands share: their first arguments are KEYS, dim, descending, nanFirst and run. Their results lack
// the other dimensions of length 1, of which the host allows more than the library does.
struct Sort {
    explicit Sort(const Arguments &given) : run(given.at(4)), options{flag(given[2]), flag(given[3])} {
        const mwSize *lengths = mxGetDimensions(given[0]);
        const auto dimensions = static_cast<std::int64_t>(mxGetNumberOfDimensions(given[0])), dim = integer(given[1]);
        for (std::int64_t axis = 0; axis <= dimensions; axis++) {
            const auto length = static_cast<std::size_t>(axis < dimensions ? lengths[axis] : 1);
            if (axis == dim - 1) options.axis = static_cast<int>(shape.size());
            if (axis == dim - 1 || length != 1) shape.push_back(length);
        }
    }

    Run run;
    cuferry::SortOptions options;
    cuferry::Shape shape;
};

// [B, I] = gateway('sort', KEYS, dim, descending, nanFirst, run, wantIndices)
const Command sort("sort", [](const Arguments &given) -> Results {
    Sort how(given);
    const auto keys = input(given[0], how.shape);
    Output sorted(how.shape, mxGetClassID(given[0]));
    if (!flag(given.at(5))) {
        cuferry::detail::sort(how.run.call, keys, {}, sorted.view(), {}, {}, how.options);
        return {sorted.finish()};
    }
    Indices indices(how.shape);
    cuferry::detail::sort(how.run.call, keys, {}, sorted.view(), {}, indices.view(), how.options);
    return {sorted.finish(), indices.finish()};
});

// MOVED = gateway('sort_values', KEYS, dim, descending, nanFirst, run, VALUES) has the values in their keys' order.
const Command sort_values("sort_values", [](const Arguments &given) -> Results {
    Sort how(given);
    Output moved(how.shape, mxGetClassID(given.at(5)));
    cuferry::detail::sort(how.run.call, input(given[0], how.shape), input(given[5], how.shape), {}, moved.view(), {},
                          how.options);
    return {moved.finish()};
});

}  // namespace
}  // namespace gateway
