#!/bin/sh
# usage: pack-gpu-kit.sh <CMake's build folder> <kit folder>
# Packs the library, tests and benchmarks for a GPU machine that has neither Go nor a network.
set -eu
build=$1 kit=$2
rm -rf "$kit"
mkdir -p "$kit/bindings" "$kit/tests"
cmake --install "$build" --prefix "$kit" >/dev/null
cp -R "$build/bin/." "$kit/bin"
rm -f "$kit"/bin/cuferry_sim*
cp -R bindings/python "$kit/bindings"
cp -R bench examples pyproject.toml "$kit"
cp -R tests/c tests/cases tests/hardware tests/large tests/support tests/conftest.py "$kit/tests"
cp tools/run-gpu-kit.sh "$kit/run.sh"
find "$kit" -name __pycache__ -prune -exec rm -rf {} +

size=$(du -sm "$kit" | cut -f1)
echo "$kit: $size MiB"
[ "$size" -lt 50 ] || { echo "the kit must stay under 50 MiB" >&2; exit 1; }
