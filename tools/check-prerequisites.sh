#!/bin/sh
# Names whatever `make` needs that is missing or too old, and how to get it.
missing=0
lack() {
    echo "cuferry needs $1" >&2
    missing=1
}

go_minor=$(go env GOVERSION 2>/dev/null | sed -n 's/^go1\.\([0-9]*\).*/\1/p')
[ "${go_minor:-0}" -ge 25 ] ||
    lack "Go 1.25 or later (found: $(go env GOVERSION 2>/dev/null || echo none)). Get it from https://go.dev/dl/"

for compiler in "${CC:-cc}" "${CXX:-c++}"; do
    # Unquoted, since it may be a command with arguments.
    $compiler --version >/dev/null 2>&1 ||
        lack "a C and C++ compiler ($compiler does not run). On Debian or Ubuntu: apt install build-essential"
done

python=${PYTHON:-python3}
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
    lack "Python 3.10 or later (found: $("$python" --version 2>/dev/null || echo none)). Install it, or set PYTHON to one."
elif ! "$python" -c 'import ensurepip, venv' 2>/dev/null; then
    lack "Python's venv module. On Debian or Ubuntu: apt install python3-venv"
fi
exit $missing
