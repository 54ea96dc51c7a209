"""Where the things under test are."""

from pathlib import Path

from cuferry._native import library_path

ROOT = Path(__file__).parents[2]
LIBRARY = library_path()
# CMake's build folder, or the GPU kit, which has the same lib/ and bin/.
FOLDER = LIBRARY.parents[1]


def program(name):
    return FOLDER / "bin" / name
