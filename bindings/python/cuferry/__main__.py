"""``python -m cuferry`` runs the cuferry-info that came with the library."""

import subprocess
import sys

from ._native import library_path


def main() -> int:
    """Return cuferry-info's exit status."""
    folder = library_path().parent
    name = "cuferry-info.exe" if sys.platform == "win32" else "cuferry-info"
    places = [folder / name, folder.parent / "bin" / name]
    for program in places:
        if program.exists():
            return subprocess.call([program, *sys.argv[1:]])
    print(f"cuferry-info is neither at {places[0]} nor at {places[1]}. Reinstall cuferry.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
