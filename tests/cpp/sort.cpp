#include <cmath>
#include <numeric>
#include <random>

#include "harness.hpp"

using cuferry::Status;

template <class Key>
static void check_against_stable_sort(std::size_t length, bool descending) {
    std::mt19937_64 random(length);
    std::vector<Key> keys(length);
    std::generate(keys.begin(), keys.end(), [&] { return static_cast<Key>(static_cast<int>(random() % 999) - 500); });
    std::vector<std::size_t> positions(length);
    std::iota(positions.begin(), positions.end(), 0);
    auto expected = positions;
    std::stable_sort(expected.begin(), expected.end(),
                     [&](std::size_t i, std::size_t j) { return descending ? keys[j] < keys[i] : keys[i] < keys[j]; });

    const auto order = cuferry::argsort(keys, {descending});
    const auto alone = cuferry::sort(keys, {descending});
    const auto [sorted, moved] = cuferry::sort_pairs(keys, positions, {descending});
    CHECK(order.size() == length && alone.size() == length && sorted.size() == length);
    for (std::size_t i = 0; i < length; i++) {
        CHECK(order[i] == expected[i] && moved[i] == expected[i]);
        CHECK(alone[i] == keys[expected[i]] && sorted[i] == alone[i]);
    }
}

static Test stable("sorts match std::stable_sort", [] {
    for (bool descending : {false, true}) {
        check_against_stable_sort<std::uint32_t>(5000, descending);
        check_against_stable_sort<std::int8_t>(777, descending);
        check_against_stable_sort<double>(1001, descending);
        check_against_stable_sort<double>(0, descending);
    }
});

static Test sort_options("NaNs and bit ranges sort as asked", [] {
    const float keys[] = {2, -NAN, -INFINITY, NAN, -1};
    CHECK(holds<std::size_t>(cuferry::argsort(keys), {2, 4, 0, 1, 3}));
    CHECK(holds<std::size_t>(cuferry::argsort(keys, {true, true}), {1, 3, 0, 4, 2}));
    const unsigned bits[] = {0x21, 0x112, 0x10};
    CHECK(holds(cuferry::sort(bits, {false, false, {{4, 8}}}), {0x112u, 0x10u, 0x21u}));
    CHECK(fails(Status::bad_argument, "bit range", [&] { cuferry::sort(bits, {false, false, {{0, 0}}}); }));
    CHECK(fails(Status::bad_argument, "bit range", [&] { cuferry::sort(bits, {false, false, {{0, 33}}}); }));
});

static Test in_place("a sort in place is all or nothing", [] {
    std::vector<int> keys = {4, 9, -4}, order(3);
    std::vector<double> values = {0, 1, 2};
    cuferry::RunOptions cancelled;
    cancelled.cancelled = [] { return true; };
    CHECK(fails(Status::cancelled, "", [&] { cuferry::sort_pairs_into(keys, values, keys, values, {}, cancelled); }));
    cuferry::argsort_into(keys, cuferry::View<int>(order.data(), {order.size()}));
    CHECK(order == std::vector<int>{2, 0, 1});
    cuferry::sort_pairs_into(keys, values, keys, values);
    CHECK(keys == std::vector<int>{-4, 4, 9} && values == std::vector<double>{2, 0, 1});
    CHECK(fails(Status::bad_argument, "values", [&] { cuferry::sort_pairs(keys, std::vector<int>(2)); }));
    CHECK(fails(Status::bad_type, "complex", [] { cuferry::sort(std::vector<std::complex<float>>(2)); }));
});

static Test sort_axes("any axis of up to 64 is sorted", [] {
    const std::vector<int> keys = {5, 1, 4, 2, 6, 3};
    cuferry::SortOptions first;
    first.axis = 0;
    CHECK(holds(cuferry::sort(cuferry::view(keys, {2, 3})), {1, 4, 5, 2, 3, 6}));
    const auto order = cuferry::argsort(cuferry::view(keys, {2, 1, 1, 1, 1, 3}), first);
    CHECK(order.shape() == cuferry::Shape{2, 1, 1, 1, 1, 3} && holds<std::size_t>(order, {1, 0, 1, 0, 1, 0}));
    // The copy keeps the long shape and strides of a view that has gone.
    const auto backwards = [&] {
        const auto seen = cuferry::View<const int>::strided(&keys[5], {1, 1, 1, 3, 2}, {0, 0, 0, -8, -4});
        return cuferry::View<const int>(seen.data(), *seen.layout());
    }();
    CHECK(backwards.shape(3) == 3 && holds(cuferry::sort(backwards), {3, 6, 2, 4, 1, 5}));
    first.axis = 1;
    CHECK(fails(Status::bad_argument, "axis", [&] { cuferry::sort(keys, first); }));
});
