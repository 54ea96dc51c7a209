"""The wheel, the sdist and a git URL, each installed with pip into a new virtual environment."""

import shutil
import sys
import venv
from pathlib import Path

import pytest

from support import hosts, packages

OPERATIONS = Path(__file__).with_name("operations.py")


class Environment:
    def __init__(self, folder, requirement):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin" / "python"
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", requirement]
        hosts.run(pip, env=packages.environment(), cwd=folder)
        (self.package,) = folder.glob("lib/*/site-packages/cuferry")

    def assert_works(self):
        shutil.copy(OPERATIONS, self.folder)
        for back_end, device in packages.DEVICES.items():
            printed = self.run([self.python, OPERATIONS.name, packages.SAXPY], back_end)
            assert printed.splitlines() == [str(self.package), packages.VERSION, device]
        assert "GPU 0: ok" in self.run([self.folder / "bin" / "cuferry-info"], "sim")
        assert (self.package / "py.typed").exists()

    def run(self, command, back_end):
        return hosts.run(command, env=packages.environment(back_end), cwd=self.folder)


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


def test_the_sdist(tmp_path):
    Environment(tmp_path, packages.find(".tar.gz")).assert_works()


def test_a_git_url(tmp_path):
    """The repository is a new one, so that changes not yet committed are tested too."""
    source = packages.unpack(".tar.gz", tmp_path)
    (source / "PKG-INFO").unlink()
    for command in (["init"], ["add", "."], ["commit", "--message", "Everything"]):
        hosts.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *command], cwd=source)
    Environment(tmp_path / "venv", f"git+{source.as_uri()}").assert_works()
