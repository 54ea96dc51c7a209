"""What the packages hold, read with other tools than those that packed them."""

import io
import re
import struct
import tarfile
import zipfile

import pytest

from support import build, hosts, packages

LINUX_WHEEL, WINDOWS_WHEEL = "-py3-none-manylinux_*.whl", "-py3-none-win_amd64.whl"
LIBRARIES = {
    "libcuferry.so.0": [LINUX_WHEEL, "-matlab.zip", ".jar"],
    "cuferry.dll": [WINDOWS_WHEEL, "-matlab.zip", ".jar", "-windows-x86_64.zip"],
}


def saved(ending, name, folder):
    (folder / name).write_bytes(packages.member(ending, name))
    return folder / name


def test_all_have_one_version():
    for path in packages.DIST.iterdir():
        assert path.name == "jna.jar" or re.match(rf"cuferry-{re.escape(packages.VERSION)}[-.][a-z]", path.name)
    assert f"\nVersion: {packages.VERSION}\n" in packages.member(LINUX_WHEEL, "METADATA").decode()
    assert f"Implementation-Version: {packages.VERSION}\r\n" in packages.member(".jar", "MANIFEST.MF").decode()


@pytest.mark.parametrize("name", LIBRARIES)
def test_all_have_the_same_library_and_its_licences(name):
    assert len({packages.member(ending, name) for ending in LIBRARIES[name]}) == 1
    for ending in LIBRARIES[name]:
        assert b"MIT License" in packages.member(ending, "LICENSE")
        notices = packages.member(ending, "THIRD_PARTY_LICENSES")
        assert b"gorgonia.org/cu" in notices
        assert name != "cuferry.dll" or b"mingw-w64" in notices


def test_the_linux_archive_has_that_library_too():
    with tarfile.open(packages.find("-linux-*.tar.gz")) as archive:
        library = archive.extractfile(f"{archive.getnames()[0]}/lib/libcuferry.so.0").read()
    assert library == packages.member(LINUX_WHEEL, "libcuferry.so.0")


@pytest.mark.parametrize("name", LIBRARIES)
def test_kernels_cover_compute_capability_5_and_later(name):
    library = packages.member(LIBRARIES[name][0], name)
    end = re.search(rb"\.cubinPK\x05\x06\0\0\0\0", library).start() + len(".cubin") + 22
    images = set(zipfile.ZipFile(io.BytesIO(library[:end])).namelist())
    # A cubin serves its own major version, and the PTX every card from 9.0 on.
    forms = [*(f"sm_{major}0.cubin" for major in (5, 6, 7, 8, 9)), "compute_90.ptx"]
    assert images >= {f"{source.stem}/{form}" for source in build.ROOT.glob("kernels/cuda/*.cu") for form in forms}


def test_the_wheels_tag_covers_the_glibc_that_it_needs(tmp_path):
    needed = [(2, 17)]  # the oldest tag that is used
    for name in ("libcuferry.so.0", "cuferry-info"):
        described = hosts.run(["objdump", "-pT", saved(LINUX_WHEEL, name, tmp_path)])
        minors = re.findall(r"GLIBC_2\.(\d+)", described)
        needed.append((2, max(map(int, minors))))
        for folders in re.findall(r"R(?:UN)?PATH +(.*)", described):
            assert all(folder.startswith("$ORIGIN") for folder in folders.split(":"))
    tag = "py3-none-manylinux_{}_{}_".format(*max(needed))
    assert tag in packages.find(LINUX_WHEEL).name
    assert f"Tag: {tag}" in packages.member(LINUX_WHEEL, "WHEEL").decode()
    packages.require("micromamba")
    assert max(needed) <= (2, 28)


def test_the_dll_needs_only_windows_and_is_described_for_linkers(tmp_path):
    header = (build.ROOT / "include" / "cuferry.h").read_text()
    functions = set(re.findall(r"^[a-z][\w ]*[ *](\w+)\(", header, re.M))
    assert {"distanceMatrix", "cuferry_last_error"} < functions

    dll = saved("-windows-x86_64.zip", "cuferry.dll", tmp_path)
    described = hosts.run(["x86_64-w64-mingw32-objdump", "-p", dll])
    assert set(re.findall(r"DLL Name: (.*)", described)) == {"KERNEL32.dll", "msvcrt.dll"}
    assert functions <= set(re.findall(r"^\t\[ *\d+\] (\w+)$", described, re.M))

    words = packages.member("-windows-x86_64.zip", "cuferry.def").decode().split()
    assert (words[:3], set(words[3:])) == (["LIBRARY", "cuferry.dll", "EXPORTS"], functions)

    # Microsoft's linker finds symbols through the archive's first member: a count, that many offsets, then names.
    library = packages.member("-windows-x86_64.zip", "cuferry.lib")
    size, (count,) = int(library[56:66]), struct.unpack_from(">I", library, 68)
    index = set(library[72 + 4 * count : 68 + size].decode().split("\0"))
    assert functions | {f"__imp_{function}" for function in functions} <= index
