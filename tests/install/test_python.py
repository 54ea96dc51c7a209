"""The wheel, installed with pip into a new virtual environment."""

import shutil

import pytest

from support import packages
from support.environments import Environment


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("wheel"), packages.find("-py3-none-manylinux_*.whl"))


def test_the_wheel(wheel):
    wheel.assert_works()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (None, "there is no such file"),
        (lambda _: packages.SAXPY.read_bytes(), "invalid ELF header"),
        (packages.of_other_version, f"it is cuferry {packages.OTHER_VERSION}, but the Python package is"),
    ],
    ids=["missing", "broken", "mismatched"],
)
def test_a_bad_library_is_explained(wheel, tmp_path, change, problem):
    library = shutil.copytree(wheel.package, tmp_path / "cuferry") / "libcuferry.so.0"
    if change:
        library.write_bytes(change(library.read_bytes()))
    else:
        library.unlink()
    message = packages.failure([wheel.python, "-c", "import cuferry; cuferry.sort([1])"], cwd=tmp_path)
    assert f"could not be loaded from {library}: " in message
    assert problem in message
    assert f"Install cuferry-{packages.VERSION}-py3-none-*linux*.whl with pip" in message
