"""The user's own kernel gives the right array, or names the mistake."""

import ctypes
import itertools
import mmap
import os
import runpy
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuferry
from cuferry import In, InOut, Out, Status, Whole
from support import build, kernels, sim
from support.checks import LAYOUTS, assert_same_bits, refused
from support.gpu_arrays import to_gpu, to_host
from support.kernels import kernel

pytestmark = pytest.mark.usefixtures("device")


def check_positions(length, **options):
    x = np.random.default_rng(length).integers(-(2**60), 2**60, length)
    out = kernel("add_position")(In(x), Out(np.empty_like(x)), **options)
    np.testing.assert_array_equal(out, 3 * x + np.arange(length))
    assert cuferry.last_report().items_done == length


@pytest.mark.parametrize("block", [2, 100, 512])
@pytest.mark.parametrize("streams", [1, 7, 8, 64])
def test_streams_and_blocks_that_do_not_divide_the_length(on_gpu, streams, block):
    check_positions(40_009, streams=streams, block=block, max_items=601)
    assert cuferry.last_report().streams == (min(streams, 4) if on_gpu else streams)


@settings(max_examples=25)
@given(st.integers(0, 3000), st.integers(1, 1024), st.integers(1, 64), st.integers(20, 4000))
def test_any_length(length, block, streams, max_items):
    check_positions(length, block=block, streams=streams, max_items=max_items)


@pytest.mark.parametrize("length", [0, 1, 2, 8, 9, 256, 264, 1_300_021])
def test_defaults(length):
    check_positions(length)
    assert cuferry.last_report().device.startswith("GPU")


def test_memory_limit():
    check_positions(300_007, memory_limit="200K", streams=64)
    assert 0 < cuferry.last_report().peak_gpu_bytes <= 200 << 10


@pytest.mark.gpu_arrays_sample
def test_in_place_with_a_scalar(rng):
    x, y = rng.integers(-999, 999, (2, 700_001)).astype(np.float32)
    expected, original = 2.5 * x + y, x.copy()
    assert kernel("saxpy")(np.float32(2.5), In(x), InOut(y)) is y
    assert_same_bits(y, expected)
    assert_same_bits(x, original)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(40_001,), (301, 70), (50, 3, 4, 5), (3, 1, 30_000), (20, 0)], ids=str)
def test_the_kernel_sees_c_order_whatever_the_layout(rng, layout, shape):
    values, counts = rng.integers(0, 100, (2, *shape), np.int16)
    x, out, changed = (LAYOUTS[layout](array) for array in (values, np.ones_like(values), counts))
    # Dense arrays stand opposite, so that an order that is wrong both ways does not cancel out.
    dense = kernel("copy_and_count")(x[0].nbytes, In(x), Out(np.empty_like(values)), InOut(changed))[0]
    kernel("copy_and_count")(x[0].nbytes, In(values), Out(out), InOut(changed), max_items=len(x) // 3)
    np.testing.assert_array_equal(dense, values)
    np.testing.assert_array_equal(out, values)
    np.testing.assert_array_equal(changed, counts + 0x0202)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_whole_array(rng, layout):
    table = rng.standard_normal((30, 20, 50))
    index = rng.integers(table.size, size=5001, dtype=np.int32)
    out = kernel("look_up")(Whole(LAYOUTS[layout](table)), In(index), Out(np.empty(5001)), max_items=999)
    assert_same_bits(out, table.ravel()[index])


@pytest.mark.parametrize("block", [None, 7])
def test_a_block_for_each_item(rng, block):
    windows = rng.standard_normal((301, 33))
    options = {"block": block, "block_per_item": True, "shared_bytes": 33 * 8}
    out = kernel("outer")(np.int32(33), In(windows), Out(np.empty((301, 33, 33))), **options)
    assert_same_bits(out, windows[:, :, None] * (windows[:, None, :] + 1))


def test_scalars_of_every_size():
    scalars = np.int8(-3), np.uint16(65535), np.int32(-7), -(2**40), np.float32(0.5), 0.1, 2 - 3j
    out = kernel("scalars")(*scalars, Out(np.empty((11, 8))))
    assert out.tolist() == [[-3, 65535, -7, -(2**40), 0.5, 0.1, 2, -3]] * 11


def test_the_default_block_obeys_launch_bounds_and_outputs_start_as_zeros():
    assert kernel("block_size")(Out(np.full(1000, 5, np.int32))).tolist() == [64, 0] * 500
    with refused(Status.BAD_ARGUMENT, "block is 65", "allow 64 threads"):
        kernel("block_size")(Out(np.empty(9, np.int32)), block=65)


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize("length", [2, 256, 100_000])
@pytest.mark.parametrize("name", ["one_too_many", "one_too_many_in_place", "no_bound", "adds_first"])
def test_the_usual_overruns_are_named(name, length):
    x, y = np.zeros((2, length), np.float32)
    role = InOut if "in_place" in name else Out
    with refused(Status.OVERRUN, name, "past the end of argument 2 (", "i <= count") as caught:
        kernel(name)(In(x), role(y))
    assert isinstance(caught.value, cuferry.OverrunError)
    check_positions(100)


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize(("distance", "where"), [(200, "past the end"), (-200, "before the start")])
def test_a_late_overrun_leaves_exactly_the_items_done_changed(distance, where):
    y = np.zeros(20_000, np.float32)
    with refused(Status.OVERRUN, where, "argument 3 (in-out)", "items 9008 to 9107"):
        kernel("stray")(9050, distance, InOut(y), max_items=100, streams=8)
    done = cuferry.last_report().items_done
    assert 8000 < done <= 9008
    np.testing.assert_array_equal(y, np.arange(len(y)) < done)


@pytest.mark.host_arrays
def test_a_read_only_page_stops_the_changes_at_the_items_done():
    pages = mmap.mmap(-1, 40 * mmap.PAGESIZE)
    y = np.frombuffer(pages, np.float32)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(y.ctypes.data + 30 * mmap.PAGESIZE), 1, mmap.PROT_READ) == 0
    with refused(Status.BAD_ARGUMENT, "read-only"):
        kernel("stray")(-1, 0, InOut(y), max_items=5000, streams=1)
    assert cuferry.last_report().items_done > 0
    np.testing.assert_array_equal(y, np.arange(len(y)) < cuferry.last_report().items_done)


@pytest.mark.host_arrays
@pytest.mark.parametrize("options", [{}, {"memory_limit": "600K"}], ids=["whole", "limited"])
def test_gpu_arrays_do_not_cross_the_bus(rng, options):
    table, index = rng.standard_normal(100_000), rng.integers(100_000, size=150_001, dtype=np.int32)
    out = to_gpu(np.empty(2 * len(index))[::2])
    kernel("look_up")(Whole(to_gpu(table.copy())), In(to_gpu(index)), Out(out), **options)
    assert_same_bits(to_host(out), table[index])
    report = cuferry.last_report()
    assert report.bytes_to_gpu + report.bytes_from_gpu < index.nbytes / 10


class Scalar(Whole):
    """An array in the role of a scalar, which only C offers."""

    number = 0


@pytest.mark.host_arrays
def test_every_mix_of_host_and_gpu(rng):
    x, y = rng.integers(-999, 999, (2, 3001)).astype(np.float32)
    for chosen in itertools.product([False, True], repeat=3):
        arrays = np.array(2.5, np.float32), x, y.copy()[::-1]
        a, read, changed = (to_gpu(array) if moves else array for array, moves in zip(arrays, chosen, strict=True))
        kernel("saxpy")(Scalar(a), In(read), InOut(changed), max_items=700)
        assert_same_bits(to_host(changed) if chosen[2] else changed, 2.5 * x + y[::-1])


@pytest.mark.host_arrays
def test_the_python_example(monkeypatch, capsys):
    monkeypatch.setenv("CUFERRY_NVRTC", kernels.NVRTC)
    runpy.run_path(build.ROOT / "examples" / "python" / "own_kernel.py")
    printed = capsys.readouterr().out
    assert printed.startswith("497 windows")
    assert printed.endswith("result: True\n")


@pytest.mark.host_arrays
def test_the_c_example(backend, tmp_path):
    headers = build.ROOT / "include"
    command = ["cc", "-Wall", "-Wextra", "-Werror", f"-I{headers}", build.ROOT / "examples" / "own_kernel.c"]
    subprocess.run([*command, build.LIBRARY, f"-Wl,-rpath,{build.LIBRARY.parent}", "-o", tmp_path / "it"], check=True)
    # The simulator's folder also has NVRTC, for the library's own search to find.
    environment = sim.environment("fast") if backend == "sim" else {**os.environ, "CUFERRY_NVRTC": kernels.NVRTC}
    assert subprocess.check_output(tmp_path / "it", env=environment, text=True) == "2500009 items, 0 wrong\n"
