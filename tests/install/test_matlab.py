"""The MATLAB archive, unpacked and built in Octave."""

import shutil

import pytest

from support import hosts, packages

OCTAVE = ["octave-cli", "--quiet", "--norc", "--no-history", "--eval"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    packages.require("mkoctfile")
    folder = packages.unpack("-matlab.zip", tmp_path_factory.mktemp("matlab"))
    hosts.run([*OCTAVE, "cuferry.build"], env=packages.environment(CXXFLAGS="-O0"), cwd=folder)
    return folder


@pytest.mark.parametrize("back_end", hosts.BACK_ENDS)
def test_operations(folder, back_end):
    printed = hosts.run([*OCTAVE, "addpath examples; operations"], env=packages.environment(back_end), cwd=folder)
    hosts.assert_operations_output(printed, back_end)


@pytest.mark.parametrize(
    ("change", "problem"),
    [(None, "No such file"), (packages.of_other_version, f"it is cuferry {packages.OTHER_VERSION}")],
    ids=["missing", "mismatched"],
)
def test_a_bad_library_is_explained(folder, tmp_path, change, problem):
    library = shutil.copytree(folder / "+cuferry", tmp_path / "+cuferry") / "+internal" / "libcuferry.so.0"
    if change:
        library.write_bytes(change(library.read_bytes()))
    else:
        library.unlink()
    message = packages.failure([*OCTAVE, "cuferry.pdist2(1, 2)"], cwd=tmp_path)
    assert f"looked for its native library at {library}" in message
    assert problem in message
    assert "Unpack cuferry's MATLAB archive afresh" in message
