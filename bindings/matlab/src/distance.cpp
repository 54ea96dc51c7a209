#include "gateway.hpp"

namespace gateway {
namespace {

// Reads the struct that cuferry.internal.parseDistance makes. MATLAB estimates from X alone, and leaves out NaNs.
// X is always the library's second set, so that the smallest distances have the bits of the whole matrix.
cuferry::DistanceOptions metric(const mxArray *structure) {
    const auto values = [&](const char *name) { return doubles(field(structure, name)); };
    cuferry::DistanceOptions options{text(field(structure, "name"))};
    if (const auto p = values("p"); !p.empty()) options.p = p[0];
    options.w = values("w");
    options.scale = values("scale");
    options.covariance = values("covariance");
    options.estimate = cuferry::Estimate::from_second;
    options.omit_nan = true;
    options.exclude_self = flag(field(structure, "excludeSelf"));
    options.packed = flag(field(structure, "packed"));
    return options;
}

// Makes a call in which X is the library's second set, and corrects the name of a set that its error is about.
template <class Call>
void with_sets_swapped(const std::string &first, const std::string &second, Call call) {
    try {
        call();
    } catch (const cuferry::Error &error) {
        std::string message = error.what();
        const std::size_t begin = message.find(' ') + 1, length = message.find(' ', begin) - begin;
        const std::string subject = message.substr(begin, length);
        if (subject == first || subject == second) message.replace(begin, length, subject == first ? "Y" : "X");
        throw cuferry::Error(error.status(), message);
    }
}

// D = gateway('cdist', X, Y, metric, run)
const Command cdist("cdist", [](const Arguments &given) -> Results {
    Run run(given.at(3));
    const auto x = input(given.at(0)), y = input(given.at(1));
    Output out(cuferry::detail::cdist_result(y, x));
    with_sets_swapped("x", "y", [&] {
        cuferry::detail::cdist(run.call, y, x, transposed(out.view()), metric(given.at(2)));
    });
    return {out.finish()};
});

// D = gateway('distance_matrix', X, metric, run)
const Command distance_matrix("distance_matrix", [](const Arguments &given) -> Results {
    Run run(given.at(2));
    const auto x = input(given.at(0));
    Output out(cuferry::detail::cdist_result(x, x));
    cuferry::detail::distance_matrix(run.call, x, out.view(), metric(given.at(1)));
    return {out.finish()};
});

// D = gateway('pdist', X, metric, run) is a column.
const Command pdist("pdist", [](const Arguments &given) -> Results {
    Run run(given.at(2));
    const auto x = input(given.at(0));
    Output out(cuferry::detail::pdist_result(x));
    cuferry::detail::pdist(run.call, x, out.view(), metric(given.at(1)));
    return {out.finish()};
});

// [D, I] = gateway('nearest', X, Y, k, metric, run) has a column for each row of Y.
const Command nearest("nearest", [](const Arguments &given) -> Results {
    Run run(given.at(4));
    const auto x = input(given.at(0)), y = input(given.at(1));
    Output distances(cuferry::detail::nearest_result(y, x, integer(given.at(2))));
    Indices indices(distances.view().shape());
    with_sets_swapped("queries", "points", [&] {
        cuferry::detail::nearest(run.call, y, x, transposed(distances.view()), transposed(indices.view()),
                                 metric(given.at(3)));
    });
    return {distances.finish(), indices.finish()};
});

}  // namespace
}  // namespace gateway
