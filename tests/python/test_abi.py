"""Programs built against a release keep working: tests/python/abi.txt may gain lines, but none may change or go."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest

import cuferry
from cuferry import _native
from support import build

FROZEN = Path(__file__).with_name("abi.txt")
HEADER = re.sub(r"/\*.*?\*/", "", (build.ROOT / "include" / "cuferry.h").read_text(), flags=re.S)


def without_names(parameters):
    return ", ".join(re.sub(r"(?<=[ *])\w+$", "", " ".join(each.split())).strip() for each in parameters.split(","))


def functions():
    found = re.findall(r"^(\w[\w *]*?)(\w+|\(\*\w+\))\(([^()]*)\);", HEADER, re.M)
    return {name: f"{result}{name}({without_names(parameters)})" for result, name, parameters in found}


def statements():
    """Yield C that prints each constant's value, and each field's place and type."""
    for name in re.findall(r"^(?: +|#define )(CUFERRY_\w+)(?: =| \d)", HEADER, re.M):
        yield f'printf("{name} = %d\\n", {name});'
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", HEADER, re.S):
        for declaration in body.split(";")[:-1]:
            kind, field = re.fullmatch(r"\s*(.*?) ?(\w+)(?:\[\w+\])?", declaration, re.S).groups()
            place = f"offsetof({struct}, {field}), sizeof((({struct} *)0)->{field})"
            yield f'printf("{struct}.{field} at %zu, %zu bytes: {kind}\\n", {place});'


@pytest.fixture(scope="module")
def layouts(tmp_path_factory):
    program = tmp_path_factory.mktemp("abi") / "print"
    source = f"#include <cuferry.h>\n#include <stdio.h>\nint main(void) {{ {' '.join(statements())} }}"
    subprocess.run(["cc", f"-I{build.ROOT}/include", "-xc", "-", "-o", program], input=source, text=True, check=True)
    return subprocess.check_output(program, text=True).splitlines()


def test_the_header_is_as_frozen(layouts):
    assert [*functions().values(), *layouts] == FROZEN.read_text().splitlines()


@pytest.mark.parametrize("mirror", _native.Struct.__subclasses__(), ids=lambda mirror: mirror.__name__)
def test_python_mirrors_each_struct(mirror, layouts):
    struct = re.match(r"cuferry_\w+", mirror.__doc__)[0]
    fields = [("size", ctypes.c_size_t), *mirror._fields_]
    mirrored = [
        f"{struct}.{name} at {getattr(mirror, name).offset}, {ctypes.sizeof(kind)} bytes" for name, kind in fields
    ]
    assert mirrored == [line.split(":")[0] for line in layouts if line.startswith(f"{struct}.")]


def test_no_struct_lacks_a_mirror():
    mirrored = [re.match(r"cuferry_\w+", mirror.__doc__)[0] for mirror in _native.Struct.__subclasses__()]
    assert sorted(mirrored) == sorted(re.findall(r"typedef struct (\w+) \{", HEADER))


def test_statuses_agree_in_python_the_library_and_the_manual():
    body = re.search(r"enum cuferry_status \{(.*?)\}", HEADER, re.S)[1]
    statuses = {name: int(number) for name, number in re.findall(r"CUFERRY_(\w+) = (\d+)", body)}
    assert {status.name: status.value for status in cuferry.Status} == statuses
    name_of = ctypes.CDLL(str(build.LIBRARY)).cuferry_status_name
    name_of.restype = ctypes.c_char_p
    assert [name_of(number).decode().upper() for number in statuses.values()] == list(statuses)
    manual = (build.ROOT / "docs" / "errors.md").read_text()
    assert [name for name in statuses if name != "OK" and name not in manual] == []
