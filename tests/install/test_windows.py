"""The Windows packages under Wine, with conda-forge's Python and Java for Windows. `make test-wine-hosts` runs it."""

import shutil
import sys
from pathlib import Path

import pytest

from support import build, hosts, packages

BUILD = build.ROOT / "build" / "release" / "windows"
RUNTIMES = build.ROOT / "build" / "windows-hosts"
PYTHON, JAVA = RUNTIMES / "python.exe", RUNTIMES / "Library" / "lib" / "jvm" / "bin" / "java.exe"


@pytest.fixture(scope="module", autouse=True)
def wine_server():
    packages.require("micromamba")
    if not JAVA.exists():
        command = ["micromamba", "create", "--yes", "--prefix", RUNTIMES, "--platform", "win-64"]
        hosts.run([*command, "--override-channels", "--channel", "conda-forge", "python=3.11", "openjdk=17"])
    hosts.run([BUILD / "wine", "--start"])
    system = BUILD / "wine-prefix" / "drive_c" / "windows" / "system32"
    driver = Path(shutil.copy(BUILD / "bin" / "nvcuda.dll", system))
    yield
    hosts.run([BUILD / "wine", "--stop"])
    driver.unlink()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that pip has installed the wheel into, with NVIDIA's compiler for Windows."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "pip", "install", "--no-compile", "--target", folder, "--only-binary", ":all:"]
    # NumPy 2 calls functions that Wine 8 lacks.
    wanted = [f"{packages.find('-py3-none-win_amd64.whl')}[nvrtc]", "numpy<2"]
    hosts.run([*command, "--platform", "win_amd64", "--python-version", "3.11", *wanted])
    return folder


def windows_path(path):
    return f"Z:{path}".replace("/", "\\")


def wine(command, back_end, folder, site=None):
    environment = packages.environment(back_end)
    if site:
        environment["CUFERRY_NVRTC"] = windows_path(site / "nvidia" / "cuda_nvrtc" / "bin" / "nvrtc64_120_0.dll")
    return hosts.run([BUILD / "wine", *command], env=environment, cwd=folder, input="")


def test_the_wheel(site):
    shutil.copy(Path(__file__).with_name("operations.py"), site)
    for back_end, device in packages.DEVICES.items():
        printed = wine([PYTHON, "operations.py", windows_path(packages.SAXPY)], back_end, site)
        assert printed.splitlines() == [windows_path(site / "cuferry"), packages.VERSION, device]
    assert "GPU 0: ok" in wine([PYTHON, "-m", "cuferry"], "sim", site)


def test_the_jar(site, tmp_path):
    shutil.copy(packages.find(".jar"), tmp_path / "cuferry.jar")
    shutil.copy(packages.DIST / "jna.jar", tmp_path)
    shutil.copy(build.ROOT / "examples" / "java" / "Operations.java", tmp_path)
    hosts.run(["javac", "--release", "11", "-cp", "cuferry.jar", "Operations.java"], cwd=tmp_path)
    (tmp_path / "unpacked").mkdir()
    for back_end in hosts.BACK_ENDS:
        printed = wine([JAVA, "-Djna.tmpdir=unpacked", "-cp", "cuferry.jar;.", "Operations"], back_end, tmp_path, site)
        hosts.assert_operations_output(printed, back_end)
    # The second process removed the first one's copy.
    assert sum(path.stat().st_size > 2**20 for path in (tmp_path / "unpacked").iterdir()) == 1


def test_the_archive_from_cpp(site, tmp_path):
    prefix = packages.unpack("-windows-x86_64.zip", tmp_path)
    settings = ["--toolchain", build.ROOT / "cmake" / "mingw-w64.cmake", f"-DCMAKE_PREFIX_PATH={prefix}"]
    hosts.run(["cmake", "-S", build.ROOT / "examples" / "cpp", "-B", tmp_path, *settings])
    hosts.run(["cmake", "--build", tmp_path, "--target", "operations"])
    shutil.copy(prefix / "bin" / "cuferry.dll", tmp_path)
    for back_end in hosts.BACK_ENDS:
        hosts.assert_operations_output(wine(["operations.exe"], back_end, tmp_path, site), back_end)
