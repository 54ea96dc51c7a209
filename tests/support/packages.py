"""The packages that `make dist` wrote, and a user's surroundings to try them in."""

import os
import re
import shutil
import subprocess
import zipfile

import pytest

from support import build, hosts

DIST = build.ROOT / "dist"
VERSION = re.search(r'#define CUFERRY_VERSION "(.+)"', (build.ROOT / "include" / "cuferry.h").read_text())[1]
OTHER_VERSION = re.sub(r"\d", "9", VERSION)
# The simulated driver has this kernel compiled in.
SAXPY = build.ROOT / "tests" / "support" / "kernels.cu"
DEVICES = {"cpu": "CPU", "sim": "GPU 0 (Simulated H100)"}


def lacking(what):
    """Skip, unless the Makefile was told that everything must be there."""
    if os.environ.get("REQUIRE_HOSTS") == "1":
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def require(program):
    if not shutil.which(program):
        lacking(program)


def find(ending):
    found = list(DIST.glob(f"cuferry-{VERSION}{ending}"))
    if not found:
        lacking(f"dist/cuferry-{VERSION}{ending}, which `make dist` did not write")
    (path,) = found
    return path


def unpack(ending, folder):
    """Return the one folder that an archive holds."""
    shutil.unpack_archive(find(ending), folder / "unpacked", **({"filter": "data"} if ending.endswith(".gz") else {}))
    (top,) = (folder / "unpacked").iterdir()
    return top


def member(ending, name):
    with zipfile.ZipFile(find(ending)) as archive:
        (path,) = (path for path in archive.namelist() if path.endswith(f"/{name}"))
        return archive.read(path)


def environment(back_end="cpu", **more):
    """One in which nothing leads to the checkout's own library or Python package."""
    given = hosts.environment(back_end)
    return {name: given[name] for name in given.keys() - {"PYTHONPATH", "CUFERRY_LIBRARY"}} | more


def failure(command, **options):
    """Return what a command wrote as it ended with an error, not a crash."""
    child = subprocess.run(command, env=environment(), capture_output=True, text=True, check=False, **options)
    assert child.returncode == 1, child.stderr
    return child.stderr


def of_other_version(library):
    assert f"{VERSION}\0".encode() in library
    return library.replace(f"{VERSION}\0".encode(), f"{OTHER_VERSION}\0".encode())
