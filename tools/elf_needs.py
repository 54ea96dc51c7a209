"""What a Linux binary needs of the system, read from the file. As a program, it prints the glibc floor."""

import re
import subprocess
import sys
from pathlib import Path

_GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2"}


def glibc_floor(binary: Path) -> tuple[int, int]:
    """Return the oldest glibc that can load it. Exit if it needs anything but glibc and cuferry."""
    command = ["readelf", "--wide", "--dynamic", "--version-info", str(binary)]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", text))
    if others := {name for name in needed - _GLIBC if not name.startswith(("libcuferry.", "ld-linux"))}:
        sys.exit(f"{binary} needs {', '.join(sorted(others))}, which a user's system may lack")
    folders = ":".join(re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", text)).split(":")
    if fixed := [folder for folder in folders if folder and not folder.startswith("$ORIGIN")]:
        sys.exit(f"{binary} looks for libraries in {', '.join(fixed)}, which belongs to the machine that built it")
    versions = [(int(major), int(minor)) for major, minor in re.findall(r"Name: GLIBC_(\d+)\.(\d+)", text)]
    if "GLIBC_ABI_DT_RELR" in text:
        versions.append((2, 36))
    if not versions:
        sys.exit(f"{binary} is not linked with glibc")
    return max(versions)


if __name__ == "__main__":
    print(*glibc_floor(Path(sys.argv[1])), sep=".")
