"""What only a real GPU, driver and nvcc can show of the user's own kernel."""

import math
import shutil
import subprocess

import numpy as np
import pytest

import cuferry
from cuferry import In, InOut, Out, Status
from support import kernels
from support.checks import refused

BUDGET = 0.05


def test_every_number_of_streams_and_size_of_block():
    x = np.arange(100_003)
    for block in range(2, 513):
        out = np.empty_like(x)
        kernels.kernel("add_position")(In(x), Out(out), block=block, streams=block % 64 + 1, max_items=1531)
        assert cuferry.last_report().streams == block % 64 + 1
        np.testing.assert_array_equal(out, 4 * x)


def churn(scale, steps):
    """Run with an odd scale, and check against the cycle of two that a state falls into within 64 steps."""
    state = np.full(len(steps), 2, np.uint32)
    kernels.kernel("churn")(np.int32(scale), In(steps), InOut(state))
    report = cuferry.last_report()
    print(f"{report.kernel_time:.2f} s of {report.total_time:.2f}, {report.launches} launches, {report.longest_launch}")
    even, odd = kernels.churned(np.full(2, 2, np.uint32), np.array([64, 65]))
    assert np.array_equal(state, np.where(steps & 1, odd, even))
    return report


def test_over_ten_seconds_of_work_in_short_launches():
    steps = np.linspace(1, 200, 1 << 22).astype(np.int32)  # the last items cost 200 times the first
    churn(65, steps)  # pays for the streams and buffers
    report, repeats = churn(20_001, steps), 1
    while (seconds := min(report.kernel_time, report.total_time)) <= 10:
        repeats = math.ceil(repeats * 12 / seconds)
        assert repeats < 200, "the kernel takes no time"
        report = churn(20_001, np.repeat(steps, repeats))
    assert report.longest_launch <= 2 * BUDGET


def test_items_that_each_outlast_the_budget_still_run_side_by_side():
    assert churn(100_001, np.full(20_000, 300, np.int32)).launches < 40


@pytest.mark.parametrize(
    "flags",
    ["-ptx", "-cubin", "-cubin -G", "-fatbin -Xfatbin -compress=false", "-fatbin -Xfatbin -compress-all"],
)
def test_what_nvcc_makes(flags, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    path = tmp_path / "image"
    subprocess.run(["nvcc", "-arch=native", *flags.split(), kernels.FILE, "-o", path], check=True)
    x, y = np.ones((2, 1000), np.float32)
    with cuferry.Kernel(path, "saxpy") as saxpy:
        assert saxpy(np.float32(2), In(x), InOut(y)).tolist() == [3] * 1000
        with refused(Status.BAD_ARGUMENT, "takes 3 arguments"):
            saxpy(np.float32(2), In(x))
        with refused(Status.BAD_TYPE, "argument 1 (scalar) is float64"):
            saxpy(2.0, In(x), InOut(y))
    with refused(Status.BAD_ARGUMENT, 'no kernel named "saxby"'):
        cuferry.Kernel(path, "saxby")(In(x))
    with refused(Status.BAD_ARGUMENT):
        cuferry.Kernel(path.read_bytes()[:-40], "saxpy")


PTX = ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry f(.param .u64 a, .param .u64 b, .param .u64 c)"


def test_the_drivers_compiler_gives_its_log():
    with refused(Status.COMPILE_ERROR, "CUDA_ERROR_INVALID_PTX", "frobnicate"):
        cuferry.Kernel(PTX + "{ frobnicate.u32 %r1; }", "f")(Out(np.empty(3)))
    assert cuferry.Kernel(PTX + "{ ret; }", "f")(Out(np.ones(3))).tolist() == [0, 0, 0]
