#include <fstream>
#include <numeric>

#include "harness.hpp"

using cuferry::Kernel;
using cuferry::Status;

Kernel test_kernel(const std::string &name) {
    std::ifstream file(std::getenv("TEST_KERNELS"));
    return {std::string(std::istreambuf_iterator<char>(file), {}), name};
}

static Test roles("a kernel gets arguments of every role", [] {
    if (!on_gpu()) {
        const Kernel empty(".version 6.0\n.target sm_50\n.address_size 64\n"
                           ".visible .entry f(.param .u64 a, .param .u64 b, .param .u64 c) { ret; }", "f");
        std::vector<float> y(3);
        CHECK(fails(Status::bad_argument, "GPU", [&] { empty.run({cuferry::out(y)}); }));
        return;
    }
    std::vector<float> x(1001), y(1001, 1);
    std::iota(x.begin(), x.end(), 0.f);
    const Kernel saxpy = test_kernel("saxpy");
    Kernel(saxpy).run({2.f, cuferry::in(x), cuferry::in_out(y)}, {7, false, 0, 100});
    for (std::size_t i = 0; i < y.size(); i++) CHECK(y[i] == 2 * x[i] + 1);
    CHECK(cuferry::last_report().items_done == 1001 && cuferry::last_report().launches > 10);
    CHECK(fails(Status::bad_type, "argument 1", [&] { saxpy.run({2., cuferry::in(x), cuferry::in_out(y)}); }));

    const std::vector<std::vector<double>> rows = {{1, 2}, {3, 4}};
    cuferry::Array<double> found({3}), products({2, 2, 2}), seen({1, 8});
    test_kernel("look_up").run({cuferry::whole(rows), cuferry::in(std::vector{3, 0, 2}), cuferry::out(found)});
    CHECK(holds(found, {4., 1., 3.}));
    test_kernel("outer").run({2, cuferry::in(rows), cuferry::out(products)}, {0, true, 16});
    CHECK(holds(products, {2., 3., 4., 6., 12., 15., 16., 20.}));
    test_kernel("scalars").run({std::int8_t{-3}, std::uint16_t{9}, -7, 8LL, .5f, .1, std::complex(2., -3.),
                                cuferry::out(seen)});
    CHECK(holds(seen, {-3., 9., -7., 8., .5, .1, 2., -3.}));
});

static Test mistakes("a kernel's mistakes are named", [] {
    CHECK(fails(Status::bad_argument, "empty", [] { Kernel(std::string_view(), "f"); }));
    CHECK(fails(Status::compile_error, "/nowhere", [] { Kernel("__global__ void f() {}", "f", {{}, "/nowhere"}); }));
    if (!on_gpu()) return;
    CHECK(fails(Status::compile_error, "told_so", [] { Kernel("void f() { X; }", "f", {{"-DX=told_so"}}); }));
    std::vector<float> x(100), y(100);
    CHECK(fails(Status::overrun, "argument 2",
                [&] { test_kernel("one_too_many").run({cuferry::in(x), cuferry::out(y)}); }));
});
