#include "gateway.hpp"

namespace gateway {
namespace {

// D = gateway('cdist', X, Y, metric, run)
const Command cdist("cdist", [](const Arguments &given) -> Results {
    const auto x = input(given.at(0)), y = input(given.at(1));
    Output out({x.shape(0), y.shape(0)}, mxGetClassID(given[0]));
    cuferry::cdist_into(x, y, out.view(), {text(given.at(2))}, run_options(given.at(3)));
    return {out.finish()};
});

// D = gateway('distance_matrix', X, metric, run)
const Command distance_matrix("distance_matrix", [](const Arguments &given) -> Results {
    const auto x = input(given.at(0));
    Output out({x.shape(0), x.shape(0)}, mxGetClassID(given[0]));
    cuferry::distance_matrix_into(x, out.view(), {text(given.at(1))}, run_options(given.at(2)));
    return {out.finish()};
});

}  // namespace
}  // namespace gateway
