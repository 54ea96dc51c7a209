"""kernels.cu in each compiled form, for compute capability 9.0."""

import functools
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from support import build, kernels, sim


def fatbin(cubin, flags=0):
    """A fatbin of one cubin. The simulator reads only the headers, so the flags may claim compression."""
    member = struct.pack("<HHIQIIHHIIIQQQ", 2, 0x101, 64, len(cubin), 0, 0, 7, 1, 90, 0, 0, 0x11 | flags, 0, 0) + cubin
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(member)) + member


@functools.cache
def compiled():
    sim.require()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernels.zip")
        command = [sys.executable, build.ROOT / "cmake" / "compile_kernels.py", "compile", path, kernels.FILE]
        subprocess.run([*command, "--nvrtc", kernels.NVRTC, "--architectures", "90"], check=True, env={})
        with zipfile.ZipFile(path) as archive:
            ptx, cubin = archive.read("kernels/compute_90.ptx"), archive.read("kernels/sm_90.cubin")
    return {"ptx": ptx, "cubin": cubin, "fatbin": fatbin(cubin), "compressed": fatbin(cubin, 0x2000)}
