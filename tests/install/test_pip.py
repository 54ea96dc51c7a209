"""`pip install .`, into a folder of its own."""

import os
import subprocess
import sys

from support import build, sim

SCRIPT = """
import numpy as np, cuferry, pathlib
assert pathlib.Path(cuferry.__file__).with_name("py.typed").exists()
print(cuferry.__file__, cuferry.distance_matrix([[0, 0], [3, 4]], device="gpu")[0, 1], cuferry.last_report().device)
"""


def test_the_installed_package_needs_nothing_from_the_checkout(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "CUFERRY_LIBRARY")}
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path]
    # One architecture is enough here, and several times quicker.
    subprocess.run([*pip, "-Ccmake.define.CUFERRY_CUDA_ARCHITECTURES=90", build.ROOT], env=environment, check=True)

    environment |= {"PYTHONPATH": str(tmp_path), **sim.environment("fast")}

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], env=environment, cwd=tmp_path, text=True)

    assert python("-c", SCRIPT) == f"{tmp_path}/cuferry/__init__.py 5.0 GPU 0 (Simulated H100)\n"
    assert "GPU 0: ok" in python("-m", "cuferry")
