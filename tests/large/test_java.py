import os
import shutil

import pytest

from support import build, hosts


def example(name, heap, device, *arguments):
    if not (hosts.JAR.exists() and shutil.which("javac")):
        pytest.skip("needs a JDK and `make jar`")
    command = ["java", f"-Xmx{heap}", "-cp", hosts.JAR, build.ROOT / "examples" / "java" / f"{name}.java", *arguments]
    return hosts.run(command, env={**os.environ, "CUFERRY_DEVICE": device})


def test_a_result_of_more_than_2_to_the_31_entries(device):
    assert example("LargeResult", "64m", device, "46342") == f"{46342**2} distances, ending in 2.0 1.0\n"


def test_63_961_153_pairs_sort_within_a_heap_of_2024_mib(device):
    result, memory = example("LargeSort", "2024m", device).splitlines()
    print(result, memory)
    assert result.startswith(f"63961153 pairs sorted on {device.upper()}")
    # The arrays, their native copy and the sort's scratch; then the virtual machine, CUDA and the pools.
    assert int(memory.split()[1]) << 10 < 3 * 8 * 63_961_153 + ((250 if device == "cpu" else 700) << 20)
