#!/bin/sh
# usage: pack-gpu-kit.sh <CMake's build folder> <kit folder> [wheel]
# Packs the library, tests and benchmarks for a GPU machine that has neither Go nor a network.
# A wheel takes the place of the build's library and of the Python package.
set -eu
build=$1 kit=$2 wheel=${3:-}
rm -rf "$kit"
mkdir -p "$kit/tests"
cmake --install "$build" --prefix "$kit" >/dev/null
cp -R "$build/bin/." "$kit/bin"
rm -f "$kit"/bin/cuferry_sim*
if [ -n "$wheel" ]; then
    cp "$wheel" "$kit"
    rm "$kit"/lib/libcuferry.so*
else
    mkdir "$kit/bindings"
    cp -R bindings/python "$kit/bindings"
fi
cp -R bench examples pyproject.toml "$kit"
cp -R tests/c tests/cases tests/hardware tests/large tests/support tests/conftest.py "$kit/tests"
mkdir -p "$kit/kernels/cuda" && cp kernels/cuda/mma.cuh "$kit/kernels/cuda"
cp tools/run-gpu-kit.sh "$kit/run.sh"
find "$kit" -name __pycache__ -prune -exec rm -rf {} +

size=$(du -sm "$kit" | cut -f1)
echo "$kit: $size MiB"
[ "$size" -lt 50 ] || { echo "the kit must stay under 50 MiB" >&2; exit 1; }
