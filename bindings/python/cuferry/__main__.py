"""``python -m cuferry`` runs the cuferry-info that came with the library."""

import subprocess
import sys

from ._native import library_path


def main() -> int:
    """Return cuferry-info's exit status."""
    folder = library_path().parent
    places = [folder / "cuferry-info", folder.parent / "bin" / "cuferry-info"]
    for program in places:
        if program.exists():
            return subprocess.call([program, *sys.argv[1:]])
    print(f"cuferry-info is neither at {places[0]} nor at {places[1]}. Reinstall cuferry.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
