"""The host process survives whatever it does to the library."""

import ctypes
import faulthandler
import mmap
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import cuferry
from cuferry import Status, _native
from support import build, jobs, sim
from support.checks import refused
from support.limits import cap_address_space

libc = ctypes.CDLL(None)

on_cpu_and_gpu = pytest.mark.parametrize(
    "choice",
    [pytest.param("cpu", marks=pytest.mark.own_process), pytest.param("gpu", marks=pytest.mark.own_process("fast"))],
)


def damaged(shape, damage):
    """An array with a page in its middle on which damage(address, size) has been done."""
    libc.mmap.restype = ctypes.c_void_p
    size = 8 * shape[0] * shape[1]
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    address = libc.mmap(None, ctypes.c_size_t(size), mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, ctypes.c_long(0))
    middle = address + size // 2 // mmap.PAGESIZE * mmap.PAGESIZE
    assert damage(ctypes.c_void_p(middle), ctypes.c_size_t(mmap.PAGESIZE)) == 0
    return np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(ctypes.c_double)), shape)


@on_cpu_and_gpu
def test_bad_memory_is_an_error(choice):
    x, out = np.ones((600, 600)), np.full((600, 600), -1.0)
    cuferry.distance_matrix(x, device=choice)  # so that nothing of the library's is later mapped into the holes
    with refused(Status.BAD_ARGUMENT, "X (600 x 600 of float64", "not mapped"):
        cuferry.distance_matrix(damaged(x.shape, libc.munmap), out=out, device=choice)
    assert (out == -1).all()
    with refused(Status.BAD_ARGUMENT, "out (600 x 600 of float64", "not mapped"):
        cuferry.distance_matrix(x, out=damaged(x.shape, libc.munmap), device=choice)
    with refused(Status.BAD_ARGUMENT, "X cannot be read or written"):
        cuferry.distance_matrix(damaged(x.shape, lambda *page: libc.mprotect(*page, 0)), device=choice)
    with refused(Status.BAD_ARGUMENT, "read-only"):
        cuferry.distance_matrix(x, out=damaged(x.shape, lambda *page: libc.mprotect(*page, 1)), device=choice)
    jobs.SMALL[0].start().run(device=choice)
    if choice == "gpu":
        sim.assert_nothing_leaked()


def cut_short(path, shape):
    mapped = np.memmap(path, np.float64, "w+", shape=shape)
    os.truncate(path, 4096)
    return mapped


@on_cpu_and_gpu
def test_a_file_that_cannot_supply_its_pages_is_an_error(choice, tmp_path):
    """A full disk gives the same fault as a file cut short."""
    out = cut_short(tmp_path / "100%s", (600, 600))
    with refused(Status.BAD_ARGUMENT, "out cannot be read or written", str(tmp_path / "100%s"), "disk is not full"):
        cuferry.distance_matrix(np.ones((600, 3)), out=out, device=choice)
    with refused(Status.BAD_ARGUMENT, "keys cannot be read or written", "cut short"):
        cuferry.sort(out.ravel(), device=choice)


def fault_handlers():
    actions = [(ctypes.c_size_t * 32)() for _ in range(2)]
    for number, action in zip((signal.SIGSEGV, signal.SIGBUS), actions, strict=True):
        assert libc.sigaction(number, None, action) == 0
    return [action[0] for action in actions]


@on_cpu_and_gpu
def test_a_fault_is_an_error_whatever_the_host_has_done_to_the_handlers(choice, tmp_path):
    out = cut_short(tmp_path / "out", (600, 600))
    faulthandler.enable(sys.__stderr__)
    cuferry.sort([1])
    for change in (faulthandler.disable, lambda: faulthandler.enable(sys.__stderr__), faulthandler.disable):
        change()
        before = fault_handlers()
        for target in (out, damaged(out.shape, lambda *page: libc.mprotect(*page, 1))):
            with refused(Status.BAD_ARGUMENT, "cannot be read or written"):
                cuferry.distance_matrix(np.ones((600, 3)), out=target, device=choice)
        assert fault_handlers() == before


@pytest.mark.parametrize(("setting", "printed"), [("enable", "Fatal Python error"), ("disable", "")])
def test_the_hosts_own_fault_during_a_call_still_reaches_its_handler(setting, printed):
    script = f"""
import ctypes, faulthandler, resource, cuferry
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
faulthandler.enable()
cuferry.sort([1])
faulthandler.disable()
faulthandler.{setting}()
cuferry.sort([1], progress=lambda _: ctypes.string_at(8))
"""
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False, timeout=60)
    assert child.returncode == -signal.SIGSEGV
    assert child.stderr[: len("Fatal Python error")] == printed


@pytest.mark.own_process(GOMAXPROCS=16)
def test_under_an_address_space_limit():
    started = jobs.MEDIUM[0].start()
    _native.library("loading")  # which starts nothing, but takes more room the more cards the build has kernels for
    cap_address_space(200 << 20)
    with refused(Status.OUT_OF_HOST_MEMORY, "address space to start"):
        started.run()
    cap_address_space(4 << 30)
    jobs.SMALL[0].start().run()
    with refused(Status.OUT_OF_HOST_MEMORY, f"{8 * 40000**2} bytes"):
        cuferry.distance_matrix(np.ones((40000, 1)))
    cap_address_space(200 << 20)
    started.run(device="cpu")
    assert cuferry.last_report().threads < 16


@pytest.mark.own_process
def test_an_output_that_the_system_only_promised_is_refused_at_once():
    rows, no_reserve = 1 << 20, 0x4000
    promised = mmap.mmap(-1, 8 * rows * rows, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
    with refused(Status.OUT_OF_HOST_MEMORY, f"out needs {8 * rows * rows} bytes"):
        cuferry.distance_matrix(np.ones((rows, 1)), out=np.ndarray((rows, rows), float, promised), time_limit=1)


@pytest.mark.own_process(CUFERRY_CHECK_MEMORY=0)
def test_the_check_of_available_memory_can_be_turned_off():
    rows, no_reserve = 1 << 20, 0x4000
    promised = mmap.mmap(-1, 8 * rows * rows, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
    with refused(Status.CANCELLED):
        cuferry.distance_matrix(
            np.ones((rows, 1)), out=np.ndarray((rows, rows), float, promised), progress=lambda _: True
        )


@pytest.mark.own_process(GOMAXPROCS=8)
def test_openmps_limits_on_threads_hold_below_cuferrys_own(monkeypatch):
    def threads(**options):
        cuferry.distance_matrix(np.ones((800, 100)), device="cpu", **options)
        return cuferry.last_report().threads

    for name in ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT"):
        monkeypatch.delenv(name, raising=False)
    for value, expected in [("1", 1), (" 3, 2", 3), ("64", 8), ("", 8), ("many", 8), ("0", 8), ("4", 4)]:
        monkeypatch.setenv("OMP_NUM_THREADS", value)
        assert threads() == expected
    monkeypatch.setenv("OMP_THREAD_LIMIT", "2")
    assert (threads(), threads(threads=5)) == (2, 5)
    monkeypatch.setenv("CUFERRY_THREADS", "6")
    assert threads() == 6


@pytest.mark.own_process
def test_an_output_larger_than_memory_may_be_a_file(tmp_path):
    rows = 1 << 18
    out = np.memmap(tmp_path / "sparse", np.float64, "w+", shape=(rows, rows))
    with refused(Status.CANCELLED):
        cuferry.distance_matrix(np.ones((rows, 1)), out=out, progress=lambda _: True)


@pytest.mark.parametrize(
    ("library", "phrase"), [("/nowhere/libcuferry.so", "/nowhere/libcuferry.so"), (np.random._common.__file__, "pip")]
)
def test_a_missing_or_wrong_library_says_where_it_looked(library, phrase):
    child = subprocess.run(
        [sys.executable, "-c", "import cuferry; cuferry.devices()"],
        env={**os.environ, "CUFERRY_LIBRARY": library},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "native library could not be loaded" in child.stderr
    assert phrase in child.stderr


def test_the_library_exports_its_header_and_needs_only_libc():
    def words(*command):
        return subprocess.run([*command, build.LIBRARY], capture_output=True, text=True, check=True).stdout

    header = re.sub(r"/\*.*?\*/", "", (build.ROOT / "include" / "cuferry.h").read_text(), flags=re.S)
    declared = set(re.findall(r"^(?:int|void|const char) \*?(\w+)\(", header, re.M))
    assert {line.split()[-1] for line in words("nm", "-D", "--defined-only").splitlines()} == declared
    dynamic = words("readelf", "-d")
    assert set(re.findall(r"NEEDED.*\[lib([a-z]+)", dynamic)) <= {"c", "dl", "pthread", "resolv"}
    assert "[libcuferry.so.0]" in dynamic
